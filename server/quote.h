// Callers' text, made fit for a log line or an error message.
#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace vernier::server {

// The start of `text` in double quotes, as printable ASCII.
inline std::string Quote(const std::string& text) {
  constexpr size_t kMaxBytes = 100;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kMaxBytes)),
                      text.size() > kMaxBytes ? "\"..." : "\"");
}

}  // namespace vernier::server
