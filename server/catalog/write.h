// A change to the points of a set, and its answer.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/catalog/block.h"
#include "server/catalog/snapshot.h"

namespace vernier::server {

struct Write {
  enum class Kind : uint8_t { kUpsert, kReplace, kDelete };

  int64_t rows() const {
    int64_t rows = 0;
    for (const Block& block : blocks) rows += block.rows();
    return rows;
  }

  Kind kind = Kind::kUpsert;
  // They fit the schema, and have `string_ids` or `ids` as it says, unless `numbered` is set.
  std::vector<Block> blocks;
  bool numbered = false;  // Whether the set's counter gives the ids.
  std::string request_id;
};

struct Written {
  Version set;          // At `version` or a later one.
  int64_t version = 0;  // That the write made.
  int64_t result = 0;   // The first id if it was numbered, or the count of a deletion.
};

using WriteDone = std::function<void(absl::StatusOr<Written>)>;

}  // namespace vernier::server
