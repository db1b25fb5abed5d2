#include "server/rpc/parse_budget.h"

#include <cstdint>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "grpcpp/support/proto_buffer_reader.h"

namespace vernier::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr int64_t kTinyBytes = 512;
constexpr int64_t kTrustedBytes = 8 << 10;
constexpr int64_t kElementBytes = 96;
constexpr int64_t kNumberBytes = 16;

// What the fields up to the current limit take beyond their encoding. No request's type contains
// itself, so the depth is bounded. It stops where the parser would.
int64_t Overhead(CodedInputStream& input, const Descriptor& type) {
  int64_t bytes = 0;
  for (uint32_t tag = input.ReadTag(); tag != 0; tag = input.ReadTag()) {
    const FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Wire::WireType wire_type = Wire::GetTagWireType(tag);
    const bool delimited = wire_type == Wire::WIRETYPE_LENGTH_DELIMITED;
    bytes += delimited ? kElementBytes : kNumberBytes;
    if (delimited && field != nullptr && field->message_type() != nullptr) {
      const CodedInputStream::Limit outer = input.ReadLengthAndPushLimit();
      bytes += Overhead(input, *field->message_type());
      input.PopLimit(outer);
      continue;
    }
    const int start = input.CurrentPosition();
    const bool skipped = Wire::SkipField(&input, tag);
    // A group is kept as unknown fields, as many as one for every two bytes.
    if (wire_type == Wire::WIRETYPE_START_GROUP) {
      bytes += (input.CurrentPosition() - start) * kElementBytes / 2;
    }
    if (!skipped) break;
  }
  return bytes;
}

}  // namespace

absl::StatusOr<Budget::Lease> ReserveToParse(const grpc::ByteBuffer& bytes, const Descriptor& type,
                                             Budget& budget) {
  const auto length = static_cast<int64_t>(bytes.Length());
  if (length <= kTinyBytes) return budget.Overdraw(length);
  if (length <= kTrustedBytes) return budget.Reserve(length);
  grpc::ByteBuffer shared = bytes;
  grpc::ProtoBufferReader reader(&shared);
  CodedInputStream input(&reader);
  return budget.Reserve(length + Overhead(input, type));
}

}  // namespace vernier::server
