// Feeds files to a write, a batch at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/client.h"
#include "client/io/read.h"

namespace vernier::cli {

// Whether the flags give the points of a file ids, and whether they give them ids or labels.
bool ReadsIds(const Arguments& arguments);
bool ReadsIdsOrLabels(const Arguments& arguments);

class Upload {
 public:
  // Opens files of points for `schema`, whose dimension is 0 if any will do. `id_type` is that of
  // their set, if it exists. Tells the user what the reader chose.
  static absl::StatusOr<Upload> Open(const Arguments& arguments,
                                     const std::vector<std::string>& paths, const Schema& schema,
                                     std::optional<IdType> id_type);

  // Gives a new set's schema the dimension, the type and the kind of id of the files and the flags.
  void Describe(Schema& schema) const;

  // Call once. It is one atomic write, which a fault in any file undoes.
  absl::StatusOr<WriteResult> WriteTo(const Client& client, const std::string& set);

  int64_t rows() const { return rows_; }

 private:
  Upload(const Arguments& arguments, PointReader reader, Labels shared_labels)
      : arguments_(&arguments),
        reader_(std::move(reader)),
        shared_labels_(std::move(shared_labels)) {}

  absl::StatusOr<std::optional<WriteBatch>> Next();
  void ShowNotes();

  const Arguments* arguments_;
  PointReader reader_;
  Labels shared_labels_;
  std::optional<PointBatch> batch_;
  std::vector<Labels> labels_;  // Of the batch's rows.
  int64_t rows_ = 0;
};

}  // namespace vernier::cli
