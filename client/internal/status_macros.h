// Early returns for absl::Status and absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/status.h"

// Returns the Status that `expression` gives, unless it is OK.
#define VERNIER_RETURN_IF_ERROR(expression) \
  if (absl::Status failure = (expression); !failure.ok()) return failure

// Moves the value of a StatusOr into `target`, which may be a declaration, or returns its error.
#define VERNIER_ASSIGN_OR_RETURN(target, ...) \
  VERNIER_ASSIGN_OR_RETURN_VIA(VERNIER_NAME_FOR_LINE(__LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): declarations take none.
#define VERNIER_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                            \
  if (!result.ok()) return result.status();               \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define VERNIER_NAME_FOR_LINE(line) VERNIER_NAME_FOR_NUMBER(line)
#define VERNIER_NAME_FOR_NUMBER(line) result_of_line_##line
