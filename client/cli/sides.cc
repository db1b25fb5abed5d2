#include "client/cli/sides.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>
#include <variant>

#include "absl/strings/str_format.h"
#include "client/cli/connect.h"
#include "client/cli/id_flags.h"
#include "client/cli/inputs.h"
#include "client/cli/terminal.h"
#include "client/cli/upload.h"
#include "client/internal/status_macros.h"

namespace vernier::cli {
namespace {

// Data past this are uploaded once rather than sent with each request.
constexpr size_t kMaxInlineBytes = 8 << 20;

}  // namespace

absl::Status Sides::Resolve() {
  VERNIER_RETURN_IF_ERROR(FindSets());
  VERNIER_RETURN_IF_ERROR(ChooseMetric());
  VERNIER_RETURN_IF_ERROR(ReadFiles());
  VERNIER_RETURN_IF_ERROR(UploadIfNeeded());
  VERNIER_ASSIGN_OR_RETURN(filter_, FilterOf(arguments_, data_id_type_));
  VERNIER_ASSIGN_OR_RETURN(denied_per_query_, DeniedPerQuery(arguments_, data_id_type_));
  return PickByIds();
}

IdType Sides::query_id_type() const {
  if (query_set_) return query_set_->schema.id_type;
  return arguments_.queries.empty() ? data_id_type_ : IdType::kInt64;
}

absl::Status Sides::FindSets() {
  const std::string& name = arguments_.set;
  if (name.starts_with('@')) {
    VERNIER_ASSIGN_OR_RETURN(data_set_, client_.GetSet(name.substr(1)));
  } else if (IsFile(name)) {
    absl::Status lookup = client_.GetSet(name).status();
    // Before a long read. A file's name need not be one that a set could have.
    if (!lookup.ok() && !absl::IsNotFound(lookup) && !absl::IsInvalidArgument(lookup))
      return lookup;
    if (lookup.ok()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "%1$s is both a set and a file: write @%1$s for the set, or ./%1$s for the file", name));
    }
  } else {
    VERNIER_ASSIGN_OR_RETURN(data_set_, FindSet(client_, name));
    if (!data_set_) {
      return absl::NotFoundError(
          std::filesystem::is_directory(name)
              ? absl::StrFormat(
                    "%1$s is a folder: `vernier load NAME %1$s` makes a set of its files", name)
              : absl::StrFormat("there is no set or file named %s: `vernier list` shows the sets",
                                name));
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
    data_id_type_ = schema_.id_type;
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
  const std::array inputs = {arguments_.set,           arguments_.queries, arguments_.ids,
                             arguments_.query_ids,     arguments_.allow,   arguments_.deny,
                             arguments_.deny_per_query};
  if (std::ranges::count(inputs, "-") > 1) {
    return absl::InvalidArgumentError("standard input can be one input or another, but not both");
  }
  if (data_set_ && !arguments_.box.empty()) {
    return absl::InvalidArgumentError("a set's --box is fixed when it is loaded");
  }
  if (ReadsIdsOrLabels(arguments_) || arguments_.id_type) {
    if (data_set_) {
      return absl::InvalidArgumentError(
          "--id-column, --id-type, --label-column and --pivot need SET to be a file");
    }
    VERNIER_RETURN_IF_ERROR(UploadWithIds());
  } else if (!data_set_) {
    VERNIER_ASSIGN_OR_RETURN(const Points data,
                             ReadInput(arguments_.set, arguments_.read, schema_, arguments_));
    schema_.dimension = data.dimension();
    data_ = data;
  }
  if (!query_set_ && !arguments_.queries.empty()) {
    if (!IsFile(arguments_.queries) && client_.GetSet(arguments_.queries).ok()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "there is no file %1$s: write @%1$s for the set of that name", arguments_.queries));
    }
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
    VERNIER_ASSIGN_OR_RETURN(Schema schema, SchemaOfData());
    VERNIER_RETURN_IF_ERROR(Send(*data, std::move(schema), data_, temporary_data_));
  }
  // Queries that are paired with a whole set cannot be divided among requests.
  const auto* queries = std::get_if<Points>(&queries_.source);
  if (!arguments_.paired || !is_large(queries)) return absl::OkStatus();
  return Send(*queries, {.dimension = queries->dimension()}, queries_, temporary_queries_);
}

// Only a set has ids and labels.
absl::Status Sides::UploadWithIds() {
  VERNIER_ASSIGN_OR_RETURN(Upload upload,
                           Upload::Open(arguments_, {arguments_.set}, schema_, std::nullopt));
  upload.Describe(schema_);
  data_id_type_ = schema_.id_type;
  VERNIER_ASSIGN_OR_RETURN(Schema schema, SchemaOfData());
  VERNIER_ASSIGN_OR_RETURN(const std::string name,
                           CreateTemporary(std::move(schema), temporary_data_));
  data_ = name;
  return upload.WriteTo(client_, name).status();
}

absl::StatusOr<Schema> Sides::SchemaOfData() const {
  Schema schema = schema_;
  schema.id_type = data_id_type_;
  AskForEstimates(schema.metrics);
  if (!arguments_.box.empty()) {
    VERNIER_ASSIGN_OR_RETURN(schema.box, BoxOf(arguments_, schema.dimension));
  }
  return schema;
}

absl::StatusOr<std::string> Sides::CreateTemporary(Schema schema, Undo& undo) const {
  schema.ephemeral = true;
  std::string name = TemporaryName();
  VERNIER_RETURN_IF_ERROR(CreateProvisionally(client_, arguments_, name, schema, undo));
  return name;
}

// Makes `side` a temporary set of the points.
absl::Status Sides::Send(PointsView points, Schema schema, Side& side, Undo& undo) const {
  schema.type = StorageFor(points.type());
  VERNIER_ASSIGN_OR_RETURN(const std::string name, CreateTemporary(std::move(schema), undo));
  Progress progress(arguments_);
  progress.Show("sending");
  VERNIER_RETURN_IF_ERROR(client_.Write(name, points).status());
  side = name;
  return absl::OkStatus();
}

absl::Status Sides::PickByIds() {
  if (!arguments_.query_ids.empty()) {
    const Side& whole = arguments_.queries.empty() ? data_ : queries_;
    const auto* set = std::get_if<std::string>(&whole.source);
    if (set == nullptr) return absl::InvalidArgumentError("--query-ids needs QUERIES to be a set");
    VERNIER_ASSIGN_OR_RETURN(
        query_ids_, ParseIds(arguments_, "--query-ids", arguments_.query_ids, query_id_type()));
    queries_ = Subset{*set, query_ids_};
  }
  if (!arguments_.ids.empty()) {
    VERNIER_ASSIGN_OR_RETURN(ids_, ParseIds(arguments_, "--ids", arguments_.ids, data_id_type_));
    data_ = Subset{std::get<std::string>(data_.source), ids_};
  }
  return absl::OkStatus();
}

}  // namespace vernier::cli
