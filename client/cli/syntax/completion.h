// Completion in shells. Their scripts know no flag: each asks `vernier` what could come next.
#pragma once

#include <string>
#include <string_view>

namespace vernier::cli {

// The first argument with which they ask. The second is the line up to the cursor.
inline constexpr std::string_view kCompleteRequest = "__complete";

// For "bash", "zsh" or "fish".
std::string CompletionScript(std::string_view shell);

// The answer, in lines: "files" if a file's name would do and otherwise "words"; the word that is
// being typed; and each word that could replace it, with a tab and a description if it has one.
std::string Complete(std::string_view line);

}  // namespace vernier::cli
