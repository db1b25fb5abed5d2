#include "client/bench/text_report.h"

#include <map>

#include "absl/strings/str_format.h"
#include "google/protobuf/util/json_util.h"

namespace vernier::bench {
namespace {

// At least three digits, and no exponent for a large number.
std::string Round(double value) {
  return value >= 100 ? absl::StrFormat("%.0f", value) : absl::StrFormat("%.3g", value);
}

std::string ListNumbers(const google::protobuf::Map<std::string, double>& numbers) {
  std::string text;
  for (const auto& [name, value] : std::map<std::string, double>(numbers.begin(), numbers.end())) {
    absl::StrAppendFormat(&text, "  %s %s", name, Round(value));
  }
  return text;
}

std::string LoadOf(const Step& step) {
  return step.has_offered() ? Round(step.offered()) + "/s"
                            : absl::StrFormat("%d at once", step.concurrency());
}

std::string Row(const Step& step) {
  std::string row =
      absl::StrFormat("  %-9s%13s%10s", step.label(), LoadOf(step), Round(step.goodput()));
  const Latency& ms = step.latency_ms();
  for (const double time : {ms.p50(), ms.p90(), ms.p99(), ms.p999(), ms.max()}) {
    absl::StrAppendFormat(&row, "%8s", step.has_latency_ms() ? Round(time) : "-");
  }
  const Batches& batches = step.batches();
  absl::StrAppendFormat(
      &row, "%7s%6s%s\n", batches.launches() > 0 ? Round(batches.mean_size()) : "-",
      step.has_batches() ? absl::StrFormat("%.0f%%", 100 * batches.device_busy()) : "-",
      ListNumbers(step.errors()));
  return row;
}

}  // namespace

std::string ProgressLine(const Step& step) {
  return absl::StrFormat("%s: %.1f s, %s calls/s, p50 %s ms, p99 %s ms%s", LoadOf(step),
                         step.seconds(), Round(step.goodput()), Round(step.latency_ms().p50()),
                         Round(step.latency_ms().p99()), ListNumbers(step.errors()));
}

std::string ToText(const Result& result) {
  std::string text = result.id() + ": ";
  if (result.error().empty()) {
    absl::StrAppendFormat(&text, "%s %s (%d answers checked)%s\n",
                          result.has_value() ? Round(result.value()) : "no figure in",
                          result.unit(), result.checked(), ListNumbers(result.figures()));
  } else {
    absl::StrAppendFormat(&text, "FAILED: %s\n", result.error());
  }
  if (result.steps().empty()) return text;
  absl::StrAppendFormat(&text, "  %-9s%13s%10s%8s%8s%8s%8s%8s%7s%6s  errors\n", "step", "load",
                        "calls/s", "p50 ms", "p90", "p99", "p99.9", "max", "batch", "busy");
  for (const Step& step : result.steps()) text += Row(step);
  return text;
}

absl::StatusOr<std::string> ToJson(const Report& report) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(report, &json, options).ok()) {
    return absl::InternalError("the report cannot be written as JSON");
  }
  return json;
}

}  // namespace vernier::bench
