// Early returns for absl::Status and absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/status.h"

#define VERNIER_RETURN_IF_ERROR(expression) \
  if (absl::Status vernier_status = (expression); !vernier_status.ok()) return vernier_status

// Assigns the value of a StatusOr to `target`, which may be a declaration, or returns its error.
#define VERNIER_ASSIGN_OR_RETURN(target, expression) \
  VERNIER_ASSIGN_OR_RETURN_VIA(VERNIER_NAME_FOR_LINE(__LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot be in parentheses.
#define VERNIER_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                                    \
  if (!result.ok()) return std::move(result).status();           \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define VERNIER_NAME_FOR_LINE(line) VERNIER_NAME_FOR_NUMBER(line)
#define VERNIER_NAME_FOR_NUMBER(number) vernier_result_##number
