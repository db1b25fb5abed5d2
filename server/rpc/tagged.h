// Answers the tagged queries of a Pipeline call.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/rpc/pipeline.h"

namespace vernier::server {

// A Pipeline::Reader. Every query in `bytes`, an encoded PipelineRequest, gets its answer or its
// own error. It fails only if it cannot learn their tags.
absl::StatusOr<Pipeline::Starters> ReadQueries(const std::shared_ptr<Pipeline>& pipeline,
                                               grpc::ByteBuffer bytes);

}  // namespace vernier::server
