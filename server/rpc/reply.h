// A streamed reply, without its transport.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "google/protobuf/repeated_field.h"
#include "server/scheduler/work.h"

namespace vernier::server {

// The most bytes of numbers in a message. With the rest of its fields, it stays within 1 MiB.
inline constexpr int64_t kMessagePayload = (1 << 20) - 1024;

// A stretch of a reply that has been computed. Each call fills its next message, and says whether
// another follows. It may borrow from the Reply that made it.
template <typename Response>
using Part = std::function<bool(Response& message)>;

// Computes an answer a slice at a time. Until it is done, calls alternate: Next, then Accept with
// the outcome. Parts may be packed on another thread meanwhile.
template <typename Response>
class Reply {
 public:
  virtual ~Reply() = default;

  // Adds what only the first message has. It reads nothing that the other calls change.
  virtual void Introduce(Response& first) const = 0;

  virtual bool done() const = 0;
  // The results of the slice take about `window` bytes at most.
  virtual Slice Next(int64_t window) = 0;
  // Null if the slice gave nothing to send.
  virtual absl::StatusOr<Part<Response>> Accept(Outcome outcome) = 0;
};

template <typename Response>
using ReplyOr = absl::StatusOr<std::unique_ptr<Reply<Response>>>;

// Appends `count` elements to `field`, for the caller to set.
template <typename T>
T* Extend(google::protobuf::RepeatedField<T>& field, int64_t count) {
  field.Reserve(field.size() + static_cast<int>(count));
  return field.AddNAlreadyReserved(static_cast<int>(count));
}

}  // namespace vernier::server
