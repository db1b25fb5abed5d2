// Turns the text of flags, and the files that they name, into values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/client.h"

namespace vernier::cli {

// SET, where only a set will do. Queries accept "@name", so this does too.
std::string SetName(const Arguments& arguments);

// Nothing if `text` is empty. `flag` is for the message.
absl::StatusOr<std::optional<double>> ParseReal(std::string_view flag, const std::string& text);

// Numbers between commas, or else a file that holds one row or one column of them.
absl::StatusOr<std::vector<double>> ParseReals(std::string_view flag, const std::string& text);

// --metric, with -p and whatever parameters the flags give.
absl::StatusOr<std::vector<Metric>> MetricsOf(const Arguments& arguments);

std::vector<std::string> MetricNames(const Schema& schema);

// Has the server estimate the parameters of each fitted metric that was given none.
void AskForEstimates(std::vector<Metric>& metrics);

// --box, with a single length repeated for each axis.
absl::StatusOr<std::vector<double>> BoxOf(const Arguments& arguments, int64_t dimension);

// --dtype.
std::optional<DataType> TypeOf(const Arguments& arguments);

// Whether --dtype says to round the files' values, and the points as it says. `place` is for the
// message.
bool Rounds(const Arguments& arguments);
absl::StatusOr<Points> RoundIfTold(const Points& points, std::string_view place,
                                   const Arguments& arguments);

// "-" is a file too.
bool IsFile(const std::string& path);

// Adds what `schema` says of its points to `options`, and checks that a file had such points.
ReadOptions ReadingFor(const Schema& schema, ReadOptions options);
absl::Status CheckDimension(const std::string& path, int64_t dimension, const Schema& schema);

// Reads a file of points for `schema`, whose dimension is 0 if any will do, and tells the user what
// the reader chose.
absl::StatusOr<Points> ReadInput(const std::string& path, const ReadOptions& options,
                                 const Schema& schema, const Arguments& arguments);

}  // namespace vernier::cli
