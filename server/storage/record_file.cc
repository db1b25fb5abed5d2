#include "server/storage/record_file.h"

#include <sys/mman.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/status_macros.h"
#include "tbb/parallel_for.h"

namespace vernier::storage {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 8> kMagic = {'V', 'E', 'R', 'N', 'I', 'E', 'R', '\n'};
constexpr int64_t kWord = sizeof(uint64_t);
constexpr size_t kFlushBytes = 1 << 20;
constexpr int64_t kReadBytes = 4 << 20;  // One thread's share of a window.

// The same in every format version, so that a newer file can be told from a damaged one. Like each
// record, it is followed by its checksum.
struct Header {
  std::array<char, 8> magic = kMagic;
  uint64_t version = kFormatVersion;
  uint64_t id = 0;
};

constexpr int64_t Padded(int64_t bytes) { return (bytes + kWord - 1) / kWord * kWord; }

// The start of a record.
struct Sizes {
  int64_t values_offset() const { return kWord + Padded(message); }
  int64_t total() const { return values_offset() + Padded(values) + kWord; }

  uint32_t message = 0;
  uint32_t values = 0;
};

template <typename T>
T Load(const std::byte* bytes) {
  std::array<std::byte, sizeof(T)> copy;
  std::copy_n(bytes, sizeof(T), copy.begin());
  return std::bit_cast<T>(copy);
}

// Whether `bytes` end with the checksum of the rest.
bool IsSealed(std::span<const std::byte> bytes, uint64_t seed) {
  return Checksum(bytes.first(bytes.size() - kWord), seed) ==
         Load<uint64_t>(bytes.last(kWord).data());
}

absl::Status AsLoss(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::DataLossError(status.message()) : status;
}

// Huge pages spare a large window most of its page faults, which cost more than reading it.
absl::StatusOr<Window> Allocate(int64_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    return absl::ResourceExhaustedError(
        absl::StrCat("The host has no room for ", bytes, " bytes of a file."));
  }
  madvise(memory, bytes, MADV_HUGEPAGE);
  return Window{.memory = {static_cast<std::byte*>(memory),
                           [bytes](std::byte* start) { munmap(start, bytes); }}};
}

}  // namespace

uint64_t Checksum(std::span<const std::byte> bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

absl::StatusOr<RecordWriter> RecordWriter::Open(FileSystem& files, const std::string& path,
                                                format::Extent extent) {
  RecordWriter writer;
  VERNIER_ASSIGN_OR_RETURN(writer.file_, files.Open(path, extent.length()));
  writer.extent_ = std::move(extent);
  if (writer.extent_.length() == 0) {
    const Header header = {.id = writer.extent_.id()};
    writer.Put(std::as_bytes(std::span(&header, 1)));
    writer.Seal(0);
  }
  return writer;
}

absl::Status RecordWriter::Add(const google::protobuf::MessageLite& message,
                               std::span<const std::byte> values) {
  const std::string encoded = message.SerializeAsString();
  const Sizes sizes = {static_cast<uint32_t>(encoded.size()), static_cast<uint32_t>(values.size())};
  const size_t start = buffer_.size();
  buffer_.reserve(std::bit_ceil(start + sizes.total()));
  Put(std::as_bytes(std::span(&sizes, 1)));
  Put(std::as_bytes(std::span(encoded)));
  Put(values);
  Seal(start);
  return buffer_.size() >= kFlushBytes ? Flush() : absl::OkStatus();
}

absl::Status RecordWriter::Flush() {
  absl::Status status = file_->Append(buffer_);
  buffer_.clear();
  return status;
}

void RecordWriter::Put(std::span<const std::byte> bytes) {
  buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
  buffer_.resize(Padded(std::ssize(buffer_)));
}

// Each checksum seeds the next, so records cannot be dropped, moved or taken from another file.
void RecordWriter::Seal(size_t start) {
  const uint64_t checksum = Checksum(std::span(buffer_).subspan(start), extent_.checksum());
  Put(std::as_bytes(std::span(&checksum, 1)));
  extent_.set_checksum(checksum);
  extent_.set_length(extent_.length() + static_cast<int64_t>(buffer_.size() - start));
}

absl::StatusOr<RecordReader> RecordReader::OpenWhole(FileSystem& files, std::string path) {
  RecordReader reader;
  reader.files_ = &files;
  reader.path_ = std::move(path);
  std::array<std::byte, sizeof(Header) + kWord> start;
  VERNIER_RETURN_IF_ERROR(reader.Read(0, start));
  const auto header = Load<Header>(start.data());
  if (header.magic != kMagic || !IsSealed(start, 0) || header.version == 0) {
    return reader.Damage("has a damaged header");
  }
  if (header.version > kFormatVersion) {
    return absl::UnimplementedError(absl::StrCat(reader.path_, " has format version ",
                                                 header.version, ", and this server reads up to ",
                                                 kFormatVersion, "; run a newer one."));
  }
  const absl::StatusOr<int64_t> size = files.Size(reader.path_);
  VERNIER_RETURN_IF_ERROR(AsLoss(size.status()));
  reader.length_ = *size;
  reader.id_ = header.id;
  reader.offset_ = start.size();
  reader.checksum_ = Load<uint64_t>(&start[sizeof(Header)]);
  return reader;
}

absl::StatusOr<RecordReader> RecordReader::Open(FileSystem& files, std::string path,
                                                const format::Extent& extent) {
  VERNIER_ASSIGN_OR_RETURN(RecordReader reader, OpenWhole(files, std::move(path)));
  if (extent.length() < reader.offset_ || extent.length() > reader.length_) {
    return reader.Damage(
        absl::StrCat("has ", reader.length_, " bytes, and should have ", extent.length()));
  }
  reader.length_ = extent.length();
  std::array<std::byte, kWord> last;
  VERNIER_RETURN_IF_ERROR(reader.Read(reader.length_ - kWord, last));
  if (reader.id_ != extent.id() || Load<uint64_t>(last.data()) != extent.checksum()) {
    return reader.Damage("does not match its manifest");
  }
  return reader;
}

absl::StatusOr<bool> RecordReader::Skip(const format::Extent& earlier) {
  if (earlier.length() > length_) return false;
  std::array<std::byte, kWord> last;
  VERNIER_RETURN_IF_ERROR(Read(earlier.length() - kWord, last));
  if (Load<uint64_t>(last.data()) != earlier.checksum()) return false;
  offset_ = earlier.length();
  checksum_ = earlier.checksum();
  return true;
}

absl::StatusOr<Window> RecordReader::Next(int64_t max_bytes) {
  std::array<std::byte, sizeof(Sizes)> first;
  VERNIER_RETURN_IF_ERROR(Read(offset_, first));
  const int64_t bytes =
      std::min(remaining(), std::max(max_bytes, Load<Sizes>(first.data()).total()));
  VERNIER_ASSIGN_OR_RETURN(Window window, Allocate(bytes));
  const std::span<std::byte> memory(window.memory.get(), bytes);
  std::vector<absl::Status> reads((bytes + kReadBytes - 1) / kReadBytes);
  tbb::parallel_for(int64_t{0}, bytes, kReadBytes, [&](int64_t at) {
    reads[at / kReadBytes] =
        Read(offset_ + at, memory.subspan(at, std::min(kReadBytes, bytes - at)));
  });
  for (const absl::Status& read : reads) VERNIER_RETURN_IF_ERROR(read);

  std::vector<int64_t> bounds = {0};
  for (int64_t at = 0; at + kWord <= bytes; bounds.push_back(at)) {
    const auto sizes = Load<Sizes>(&memory[at]);
    if (sizes.total() > bytes - at) break;
    window.records.push_back({memory.subspan(at + kWord, sizes.message),
                              memory.subspan(at + sizes.values_offset(), sizes.values)});
    at += sizes.total();
  }
  std::atomic<bool> sound = !window.records.empty();
  tbb::parallel_for(size_t{0}, window.records.size(), [&](size_t i) {
    const uint64_t seed = i == 0 ? checksum_ : Load<uint64_t>(&memory[bounds[i] - kWord]);
    if (!IsSealed(memory.subspan(bounds[i], bounds[i + 1] - bounds[i]), seed)) sound = false;
  });
  if (!sound) return Damage("fails a checksum");
  offset_ += bounds.back();
  checksum_ = Load<uint64_t>(&memory[bounds.back() - kWord]);
  return window;
}

absl::Status RecordReader::Damage(const std::string& what) const {
  return absl::DataLossError(absl::StrCat(path_, " ", what, "."));
}

absl::Status RecordReader::Read(int64_t offset, std::span<std::byte> out) const {
  return AsLoss(files_->Read(path_, offset, out));
}

}  // namespace vernier::storage
