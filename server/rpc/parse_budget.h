// Reserves the memory that a request will take once it is parsed.
#pragma once

#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/budget.h"

namespace vernier::server {

// Two bytes encode an empty string or message, which takes some fifty times as much to hold. So if
// `bytes`, an encoded `type`, are longer than 8 KiB, this counts those elements first. It does
// not judge whether they parse. A tiny request always gets its lease, so that a server that is out
// of memory can still be told to delete something.
absl::StatusOr<Budget::Lease> ReserveToParse(const grpc::ByteBuffer& bytes,
                                             const google::protobuf::Descriptor& type,
                                             Budget& budget);

}  // namespace vernier::server
