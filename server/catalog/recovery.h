// Brings a set back from its files.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/catalog/receipts.h"
#include "server/catalog/snapshot.h"
#include "server/catalog/workshop.h"
#include "server/storage/set_files.h"

namespace vernier::server {

struct Recovered {
  Snapshot set;
  Receipts receipts;
};

// Reads every extent, and changes no file. DATA_LOSS if one is damaged, and RESOURCE_EXHAUSTED if
// the set does not fit. CANCELLED once `stop` asks.
absl::StatusOr<Recovered> Recover(const storage::SetFiles& files, const Workshop& shop,
                                  const std::stop_token& stop);

// The same for a set that lacks only the records in `rest`. After a failure, discard `set`.
absl::Status CatchUp(const storage::SetFiles& files, std::vector<storage::RecordReader> rest,
                     Snapshot& set, const Workshop& shop, const std::stop_token& stop);

// What calls on a set are told if it failed to load.
absl::Status LoadFailure(const std::string& name, const absl::Status& cause, const char* remedy);

}  // namespace vernier::server
