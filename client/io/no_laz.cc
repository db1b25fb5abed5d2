#include "absl/status/status.h"
#include "client/io/laz.h"

namespace vernier::io {

absl::StatusOr<Blocks> Decompress(Source& /*source*/, int64_t /*count*/) {
  return absl::InvalidArgumentError(
      "this is LAZ, and Vernier was built without LASzip: convert it to .las, as with `pdal "
      "translate`, or install LASzip and build again");
}

}  // namespace vernier::io
