// Early returns for absl::Status and absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/status.h"

// Returns the Status that `expression` gives, unless it is OK.
#define VERNIER_TRY(expression) \
  if (absl::Status failure = (expression); !failure.ok()) return failure

// Moves the value of a StatusOr into `target`, which may be a declaration, or returns its error.
#define VERNIER_TRY_ASSIGN(target, ...) \
  VERNIER_TRY_ASSIGN_VIA(VERNIER_TRY_NAME(__LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): declarations take none.
#define VERNIER_TRY_ASSIGN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                      \
  if (!result.ok()) return result.status();         \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define VERNIER_TRY_NAME(line) VERNIER_TRY_PASTE(line)
#define VERNIER_TRY_PASTE(line) result_of_line_##line
