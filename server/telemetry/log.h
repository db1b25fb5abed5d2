// The form of the log. Everything else writes to it through spdlog.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>

namespace vernier::server {

struct LogOptions {
  bool json = false;
  std::string level = "info";  // As spdlog names it.
};

// Sends spdlog's and gRPC's records to standard error, one line each, whatever they hold. Call it
// once, before any thread starts.
void StartLog(const LogOptions& options);

// While it lives, the JSON records of this thread have these fields too. Text is borrowed, and must
// be UTF-8.
class LogFields {
 public:
  struct Field {
    std::string_view name;
    std::variant<std::string_view, double> value;
  };

  LogFields(std::initializer_list<Field> fields);
  LogFields(const LogFields&) = delete;
  LogFields& operator=(const LogFields&) = delete;
  ~LogFields();

 private:
  std::string outer_;
};

}  // namespace vernier::server
