#include "server/telemetry/log.h"

#include <chrono>
#include <ctime>
#include <memory>
#include <utility>

#include "server/telemetry/grpc_log.h"
#include "spdlog/formatter.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

thread_local std::string extra_fields;  // Each with the comma before it.

// A message may hold a path or a peer's bytes, which could end the line or drive a terminal.
std::string Printable(std::string_view text) {
  std::string printable;
  for (const unsigned char byte : text) {
    if (byte >= ' ' && byte <= '~') {
      printable.push_back(static_cast<char>(byte));
    } else {
      printable += fmt::format("\\x{:02x}", byte);
    }
  }
  return printable;
}

std::string Json(std::string_view text) {
  std::string json = "\"";
  for (const unsigned char byte : text) {
    if (byte == '"' || byte == '\\') json.push_back('\\');
    if (byte >= ' ') {
      json.push_back(static_cast<char>(byte));
    } else {
      json += fmt::format("\\u{:04x}", byte);
    }
  }
  return json + '"';
}

std::string Json(double number) { return fmt::format("{}", number); }

// RFC 3339, in UTC.
std::string Timestamp(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts = {};
  char text[32];
  std::strftime(text, sizeof(text), "%FT%T", gmtime_r(&seconds, &parts));
  return fmt::format("{}.{:03}Z", text,
                     time.time_since_epoch() / std::chrono::milliseconds(1) % 1000);
}

class Formatter final : public spdlog::formatter {
 public:
  explicit Formatter(bool json) : json_(json) {}

  void format(const spdlog::details::log_msg& record, spdlog::memory_buf_t& out) override {
    const std::string time = Timestamp(record.time);
    const spdlog::string_view_t level = spdlog::level::to_string_view(record.level);
    const std::string message = Printable({record.payload.data(), record.payload.size()});
    const std::string line = json_ ? fmt::format(R"({{"time":"{}","level":"{}","message":{}{}}})",
                                                 time, level, Json(message), extra_fields)
                                   : fmt::format("{} [{}] {}", time, level, message);
    out.append(line.data(), line.data() + line.size());
    out.push_back('\n');
  }

  std::unique_ptr<formatter> clone() const override { return std::make_unique<Formatter>(json_); }

 private:
  bool json_;
};

}  // namespace

void StartLog(const LogOptions& options) {
  const auto logger = spdlog::stderr_logger_mt("vernier");
  logger->set_formatter(std::make_unique<Formatter>(options.json));
  logger->set_level(spdlog::level::from_str(options.level));
  spdlog::set_default_logger(logger);
  CaptureGrpcLog(logger);
}

LogFields::LogFields(std::initializer_list<Field> fields) : outer_(extra_fields) {
  std::string all = outer_;
  for (const Field& field : fields) {
    all += fmt::format(",{}:{}", Json(field.name),
                       std::visit([](const auto& value) { return Json(value); }, field.value));
  }
  extra_fields = std::move(all);
}

LogFields::~LogFields() { extra_fields = std::move(outer_); }

}  // namespace vernier::server
