#include "server/telemetry/grpc_log.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <string_view>
#include <utility>

#include "grpcpp/grpcpp.h"
#include "spdlog/spdlog.h"

#if GRPC_CPP_VERSION_MINOR >= 65
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink_registry.h"
#else
#include "google/protobuf/stubs/common.h"
#include "grpc/support/log.h"
#if GOOGLE_PROTOBUF_VERSION < 4022000
#include "google/protobuf/stubs/logging.h"
#endif
#endif

namespace vernier::server {
namespace {

class Relay {
 public:
  explicit Relay(std::shared_ptr<spdlog::logger> logger) : logger_(std::move(logger)) {}

  void Pass(spdlog::level::level_enum level, std::string_view message) {
    constexpr size_t kMaxBytes = 1024;
    if (level == spdlog::level::warn && !logger_->should_log(spdlog::level::debug) && !HasRoom()) {
      return;
    }
    logger_->log(level, "gRPC: {}", message.substr(0, kMaxBytes));
  }

 private:
  static constexpr int kWarningsPerMinute = 10;

  bool HasRoom() {
    const std::scoped_lock lock(mutex_);
    if (const auto now = std::chrono::steady_clock::now(); now >= minute_ends_) {
      minute_ends_ = now + std::chrono::minutes(1);
      room_ = kWarningsPerMinute;
    }
    if (room_ == 0) logger_->warn("gRPC: Leaving out further warnings for up to a minute");
    if (room_ >= 0) --room_;
    return room_ >= 0;
  }

  const std::shared_ptr<spdlog::logger> logger_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point minute_ends_;
  int room_ = 0;
};

Relay* relay = nullptr;  // Never destroyed: gRPC's threads outlive main.
std::atomic<bool> stopped_accepting = false;

#if GRPC_CPP_VERSION_MINOR >= 65
class Sink final : public absl::LogSink {
  void Send(const absl::LogEntry& entry) override {
    const absl::LogSeverity severity = entry.log_severity();
    relay->Pass(severity == absl::LogSeverity::kInfo    ? spdlog::level::debug
                : severity == absl::LogSeverity::kFatal ? spdlog::level::critical
                                                        : spdlog::level::warn,
                entry.text_message());
  }
};

void Divert() {
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  static auto* const kSink = new Sink;
  absl::AddLogSink(kSink);
}
#else
void Divert() {
  gpr_set_log_function([](gpr_log_func_args* record) {
    const std::string_view message = record->message;
    if (message.starts_with("Failed accept4")) {
      stopped_accepting = true;
      relay->Pass(spdlog::level::critical, fmt::format("{}; restart the server", message));
      return;
    }
    // A failed assertion is the last that gRPC says, and has no severity of its own.
    relay->Pass(message.starts_with("assertion failed")      ? spdlog::level::critical
                : record->severity == GPR_LOG_SEVERITY_ERROR ? spdlog::level::warn
                                                             : spdlog::level::debug,
                message);
  });
#if GOOGLE_PROTOBUF_VERSION < 4022000
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel level, const char* /*file*/,
                                     int /*line*/, const std::string& message) {
    relay->Pass(
        level == google::protobuf::LOGLEVEL_FATAL ? spdlog::level::critical : spdlog::level::warn,
        message);
  });
#endif
}
#endif

}  // namespace

void CaptureGrpcLog(std::shared_ptr<spdlog::logger> logger) {
  relay = new Relay(std::move(logger));
  Divert();
}

bool GrpcHasStoppedAccepting() { return stopped_accepting; }

}  // namespace vernier::server
