// JSON, for results.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace vernier::cli {

// `text`, which is UTF-8, as a JSON string.
std::string JsonString(std::string_view text);

// Named facts, as a JSON object or as lines of "name: value". JSON has _ for a name's spaces.
class Summary {
 public:
  Summary& Add(std::string_view name, std::string_view text);
  Summary& Add(std::string_view name, int64_t number);
  Summary& Add(std::string_view name, std::span<const std::string> words);
  Summary& Add(std::string_view name, std::span<const double> numbers);
  Summary& AddReal(std::string_view name, double number);
  Summary& AddYesOrNo(std::string_view name, bool yes);

  std::string ToJson() const { return "{" + members_ + "}\n"; }
  const std::string& ToLines() const { return lines_; }

 private:
  Summary& AddSpelt(std::string_view name, std::string_view json, std::string_view plain);

  std::string members_;
  std::string lines_;
};

}  // namespace vernier::cli
