#include "client/cli/inputs.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/cli/terminal.h"
#include "client/cli/undo.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/files.h"
#include "client/io/read.h"

namespace vernier::cli {
namespace {

template <typename T>
std::optional<std::vector<T>> ParseList(const std::string& text) {
  std::vector<T> values;
  for (const std::string& item : internal::Split(text, ',')) {
    const std::optional<T> value = internal::ParseNumber<T>(item);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

absl::StatusOr<std::vector<double>> ReadList(std::string_view flag, const std::string& path,
                                             bool square = false) {
  if (std::error_code error; path != "-" && !std::filesystem::exists(path, error)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s: %s is neither a list of numbers nor a file", flag, internal::Quote(path)));
  }
  VERNIER_ASSIGN_OR_RETURN(const PointFile file, ReadPoints(path, {.columns = {"all"}}));
  if (!square && file.points.rows() > 1 && file.points.dimension() > 1) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s: %s has %d columns, not one", flag, path, file.points.dimension()));
  }
  return ToFloat64(file.points);
}

// Gives the numbers of `flag`, if any, to the metric of that kind.
absl::Status SetParameters(std::string_view flag, const std::string& text, MetricKind kind,
                           std::vector<Metric>& metrics) {
  if (text.empty()) return absl::OkStatus();
  const auto metric = std::ranges::find(metrics, kind, &Metric::kind);
  if (metric == metrics.end()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s needs --metric %s", flag, NameOf(Metric{kind})));
  }
  const bool square = kind == MetricKind::kMahalanobis;
  std::optional<std::vector<double>> values = ParseList<double>(text);
  if (!values) {
    VERNIER_ASSIGN_OR_RETURN(values, ReadList(flag, text, square));
  }
  (square ? metric->inverse_covariance : metric->variances) = *std::move(values);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<double>> ParseReal(std::string_view flag, const std::string& text) {
  const std::optional<double> value = internal::ParseNumber<double>(text);
  if (value || text.empty()) return value;
  return absl::InvalidArgumentError(
      absl::StrFormat("%s: %s is not a number", flag, internal::Quote(text)));
}

absl::StatusOr<std::vector<double>> ParseReals(std::string_view flag, const std::string& text) {
  if (text.empty()) return std::vector<double>();
  if (auto values = ParseList<double>(text)) return *std::move(values);
  return ReadList(flag, text);
}

absl::StatusOr<std::vector<Metric>> MetricsOf(const Arguments& arguments) {
  VERNIER_ASSIGN_OR_RETURN(const std::optional<double> p, ParseReal("-p", arguments.p));
  bool p_is_used = false;
  std::vector<Metric> metrics;
  for (const std::string& name : arguments.metrics) {
    VERNIER_ASSIGN_OR_RETURN(Metric metric, ParseMetric(name));
    if (metric.kind == MetricKind::kMinkowski && !metric.p) {
      if (!p) return absl::InvalidArgumentError("minkowski needs an exponent: add -p P");
      metric.p = p;
      p_is_used = true;
    }
    metrics.push_back(metric);
  }
  if (p && !p_is_used) return absl::InvalidArgumentError("-p needs --metric minkowski");
  VERNIER_RETURN_IF_ERROR(SetParameters("--variances", arguments.variances,
                                        MetricKind::kStandardizedEuclidean, metrics));
  VERNIER_RETURN_IF_ERROR(SetParameters("--inverse-covariance", arguments.inverse_covariance,
                                        MetricKind::kMahalanobis, metrics));
  return metrics;
}

std::vector<std::string> MetricNames(const Schema& schema) {
  std::vector<std::string> names(schema.metrics.size());
  std::ranges::transform(schema.metrics, names.begin(),
                         [](const Metric& each) { return NameOf(each); });
  return names;
}

void AskForEstimates(std::vector<Metric>& metrics) {
  for (Metric& metric : metrics) metric.estimate = LacksParameters(metric);
}

absl::StatusOr<std::vector<double>> BoxOf(const Arguments& arguments, int64_t dimension) {
  VERNIER_ASSIGN_OR_RETURN(std::vector<double> box, ParseReals("--box", arguments.box));
  return box.size() == 1 ? std::vector(dimension, box.front()) : box;
}

std::optional<DataType> TypeOf(const Arguments& arguments) {
  if (arguments.dtype.empty()) return std::nullopt;
  return arguments.dtype == "float32" ? DataType::kFloat32 : DataType::kFloat64;
}

bool IsFile(const std::string& path) {
  std::error_code error;
  return path == "-" ||
         (std::filesystem::exists(path, error) && !std::filesystem::is_directory(path, error));
}

ReadOptions ReadingFor(const Schema& schema, ReadOptions options) {
  options.dimension = schema.dimension;
  options.geographic = !schema.metrics.empty() && schema.metrics[0].kind == MetricKind::kHaversine;
  return options;
}

absl::Status CheckDimension(const std::string& path, int64_t dimension, const Schema& schema) {
  if (schema.dimension == 0 || dimension == schema.dimension) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s: its points have %d coordinates, but the others have %d",
                      io::NameOfFile(path), dimension, schema.dimension));
}

bool Rounds(const Arguments& arguments) {
  // A matrix's --dtype is that of its entries.
  return TypeOf(arguments) == DataType::kFloat32 && arguments.command != Command::kMatrix;
}

absl::StatusOr<Points> RoundIfTold(const Points& points, std::string_view place,
                                   const Arguments& arguments) {
  if (!Rounds(arguments) || StorageFor(points.type()) == DataType::kFloat32) return points;
  absl::StatusOr<Points> rounded = RoundToFloat32(points);
  if (rounded.ok()) return rounded;
  return absl::OutOfRangeError(absl::StrFormat("%s: %s", place, rounded.status().message()));
}

absl::StatusOr<Points> ReadInput(const std::string& path, const ReadOptions& options,
                                 const Schema& schema, const Arguments& arguments) {
  Progress progress(arguments);
  progress.Show("reading");
  VERNIER_ASSIGN_OR_RETURN(const PointFile file, ReadPoints(path, ReadingFor(schema, options)));
  HaltIfInterrupted();
  const std::string name = io::NameOfFile(path);
  for (const std::string& note : file.notes) Note(arguments, absl::StrFormat("%s: %s", name, note));
  VERNIER_RETURN_IF_ERROR(CheckDimension(path, file.points.dimension(), schema));
  return RoundIfTold(file.points, name, arguments);
}

std::string SetName(const Arguments& arguments) {
  return arguments.set.substr(arguments.set.starts_with('@') ? 1 : 0);
}

}  // namespace vernier::cli
