#include "client/cli/sides.h"

#include <filesystem>
#include <utility>
#include <variant>

#include "absl/strings/str_format.h"
#include "client/cli/inputs.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::cli {
namespace {

// Data past this are uploaded once rather than sent with each request.
constexpr size_t kMaxInlineBytes = 8 << 20;

bool IsFile(const std::string& path) {
  std::error_code error;
  return path == "-" ||
         (std::filesystem::exists(path, error) && !std::filesystem::is_directory(path, error));
}

}  // namespace

absl::Status Sides::Resolve() {
  VERNIER_RETURN_IF_ERROR(FindSets());
  VERNIER_RETURN_IF_ERROR(ChooseMetric());
  VERNIER_RETURN_IF_ERROR(ReadFiles());
  VERNIER_RETURN_IF_ERROR(UploadIfNeeded());
  return PickByIds();
}

absl::Status Sides::FindSets() {
  const std::string& name = arguments_.set;
  if (name.starts_with('@')) {
    VERNIER_ASSIGN_OR_RETURN(data_set_, client_.GetSet(name.substr(1)));
  } else if (IsFile(name)) {
    absl::Status lookup = client_.GetSet(name).status();
    if (absl::IsUnavailable(lookup)) return lookup;  // Before a long read.
    if (lookup.ok()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "%1$s is both a set and a file: write @%1$s for the set, or ./%1$s for the file", name));
    }
  } else {
    VERNIER_ASSIGN_OR_RETURN(data_set_, FindSet(client_, name));
    if (!data_set_) {
      return absl::NotFoundError(
          absl::StrFormat("there is no set or file named %s: `vernier list` shows the sets", name));
    }
  }
  if (arguments_.queries.starts_with('@')) {
    VERNIER_ASSIGN_OR_RETURN(query_set_, client_.GetSet(arguments_.queries.substr(1)));
    queries_ = query_set_->name;
    schema_ = query_set_->schema;
  }
  if (data_set_) {
    data_ = data_set_->name;
    schema_ = data_set_->schema;
  }
  return absl::OkStatus();
}

absl::Status Sides::ChooseMetric() {
  VERNIER_ASSIGN_OR_RETURN(const std::vector<Metric> metrics, MetricsOf(arguments_));
  if (metrics.size() > 1) return absl::InvalidArgumentError("a query takes one --metric");
  if (!metrics.empty()) schema_.metrics = metrics;
  schema_.metrics.resize(1);
  // The server has a set's parameters already, and would have to check them again.
  if (metrics.empty() && data_set_) schema_.metrics = {Metric{metric().kind, metric().p}};
  return absl::OkStatus();
}

absl::Status Sides::ReadFiles() {
  if (arguments_.set == "-" && arguments_.queries == "-") {
    return absl::InvalidArgumentError("standard input can be SET or QUERIES, but not both");
  }
  if (data_set_ && !arguments_.box.empty()) {
    return absl::InvalidArgumentError("a set's --box is fixed when it is loaded");
  }
  if (!data_set_) {
    VERNIER_ASSIGN_OR_RETURN(const Points data,
                             ReadInput(arguments_.set, arguments_.read, schema_, arguments_));
    schema_.dimension = data.dimension();
    data_ = data;
  }
  if (!query_set_ && !arguments_.queries.empty()) {
    ReadOptions options = arguments_.read;
    if (!arguments_.query_columns.empty()) options.columns = arguments_.query_columns;
    VERNIER_ASSIGN_OR_RETURN(queries_, ReadInput(arguments_.queries, options, schema_, arguments_));
  }
  return absl::OkStatus();
}

absl::Status Sides::UploadIfNeeded() {
  const auto is_large = [](const Points* points) {
    return points != nullptr && points->bytes().size() > kMaxInlineBytes;
  };
  const auto* data = std::get_if<Points>(&data_.source);
  const bool needs_set = is_large(data) || !arguments_.box.empty() || !arguments_.ids.empty() ||
                         (arguments_.queries.empty() && !arguments_.query_ids.empty()) ||
                         LacksParameters(metric());
  if (data != nullptr && needs_set) {
    Schema schema = schema_;
    AskForEstimates(schema.metrics);
    if (!arguments_.box.empty()) {
      VERNIER_ASSIGN_OR_RETURN(schema.box, BoxOf(arguments_, data->dimension()));
    }
    VERNIER_RETURN_IF_ERROR(Upload(*data, std::move(schema), data_, temporary_data_));
  }
  // Queries that are paired with a whole set cannot be divided among requests.
  const auto* queries = std::get_if<Points>(&queries_.source);
  if (!arguments_.paired || !is_large(queries)) return absl::OkStatus();
  return Upload(*queries, {.dimension = queries->dimension()}, queries_, temporary_queries_);
}

// Makes `side` a temporary set of the points.
absl::Status Sides::Upload(PointsView points, Schema schema, Side& side, Undo& undo) const {
  schema.type = StorageFor(points.type());
  schema.ephemeral = true;
  const std::string name = TemporaryName();
  VERNIER_RETURN_IF_ERROR(CreateProvisionally(client_, arguments_, name, schema, undo));
  VERNIER_RETURN_IF_ERROR(client_.Write(name, points).status());
  side = name;
  return absl::OkStatus();
}

absl::Status Sides::PickByIds() {
  if (!arguments_.query_ids.empty()) {
    const Side& whole = arguments_.queries.empty() ? data_ : queries_;
    const auto* set = std::get_if<std::string>(&whole.source);
    if (set == nullptr) return absl::InvalidArgumentError("--query-ids needs QUERIES to be a set");
    VERNIER_ASSIGN_OR_RETURN(query_ids_, ParseIds("--query-ids", arguments_.query_ids));
    queries_ = Subset{*set, query_ids_};
  }
  if (!arguments_.ids.empty()) {
    VERNIER_ASSIGN_OR_RETURN(ids_, ParseIds("--ids", arguments_.ids));
    data_ = Subset{std::get<std::string>(data_.source), ids_};
  }
  return absl::OkStatus();
}

}  // namespace vernier::cli
