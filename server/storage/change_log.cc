#include "server/storage/change_log.h"

#include <span>

#include "server/storage/uuid.h"

namespace vernier::storage {
namespace {

constexpr int64_t kWord = sizeof(uint64_t);
// More changes than there can be sets, so new epochs cost a follower less than one look a change.
constexpr int64_t kMaxLength = 1 << 20;

}  // namespace

void ChangeLog::Restart() {
  const std::scoped_lock lock(mutex_);
  StartEpoch();
}

void ChangeLog::Note(uint64_t uid) {
  const std::scoped_lock lock(mutex_);
  if (length_ == 0 || length_ == kMaxLength || !Append(uid)) StartEpoch();
}

void ChangeLog::StartEpoch() {
  length_ = 0;
  if (!Append(RandomBits())) files_.Remove(path_).IgnoreError();
}

// The file is closed each time, which is when NFS shows it to other machines.
bool ChangeLog::Append(uint64_t word) {
  const auto file = files_.Open(path_, length_);
  if (!file.ok() || !(*file)->Append(std::as_bytes(std::span(&word, 1))).ok()) return false;
  length_ += kWord;
  return true;
}

// If an epoch starts during this, the next call finds that out.
std::optional<std::vector<uint64_t>> ChangeLog::Read() {
  const std::scoped_lock lock(mutex_);
  const int64_t from = std::exchange(length_, 0);
  uint64_t epoch = 0;
  if (!files_.Read(path_, 0, std::as_writable_bytes(std::span(&epoch, 1))).ok())
    return std::nullopt;
  const int64_t size = files_.Size(path_).value_or(0);
  if (size > kMaxLength) return std::nullopt;
  length_ = size / kWord * kWord;
  if (std::exchange(epoch_, epoch) != epoch || from == 0 || length_ < from) return std::nullopt;
  std::vector<uint64_t> uids((length_ - from) / kWord);
  if (uids.empty() || files_.Read(path_, from, std::as_writable_bytes(std::span(uids))).ok()) {
    return uids;
  }
  return std::nullopt;
}

}  // namespace vernier::storage
