// Brings a set back from its files.
#pragma once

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
// the set does not fit.
absl::StatusOr<Recovered> Recover(const storage::SetFiles& files, const Workshop& shop);

}  // namespace vernier::server
