// The command line that the examples share.
#pragma once

#include <charconv>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/status/status.h"
#include "client/client.h"

using Arguments = std::vector<std::string>;

// Calls `example` with a client of the server at argv[1] and with one argument for each of `names`.
inline int RunExample(int argc, char** argv, const Arguments& names,
                      absl::Status (*example)(const vernier::Client&, const Arguments&)) {
  if (argc != 2 + std::ssize(names)) {
    std::cerr << "Usage: " << argv[0] << " ADDRESS";
    for (const std::string& name : names) std::cerr << ' ' << name;
    std::cerr << '\n';
    return 2;
  }
  std::cout.precision(17);
  const absl::Status status = example(vernier::Client(argv[1]), {argv + 2, argv + argc});
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

template <typename Number>
std::optional<Number> Parse(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}
