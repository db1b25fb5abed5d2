// Starts a catalog from one set's files. An input is a manifest followed by a segment file.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>

#include "absl/strings/str_format.h"
#include "server/storage/record_file.h"
#include "spdlog/spdlog.h"
#include "tests/server/catalog_rig.h"

namespace vernier::test {
namespace {

constexpr char kUuid[] = "00000000-0000-4000-8000-000000000000";
constexpr size_t kHeaderBytes = 32;

template <typename T>
T At(const std::string& file, size_t offset) {
  T value = 0;
  if (offset + sizeof(T) <= file.size()) std::memcpy(&value, &file[offset], sizeof(T));
  return value;
}

size_t RecordEnd(const std::string& file, size_t start) {
  const auto padded = [&](size_t at) { return (size_t{At<uint32_t>(file, at)} + 7) / 8 * 8; };
  return start + 16 + padded(start) + padded(start + 4);
}

// Repairs the checksums, which would otherwise stop almost every input. Returns what they cover.
storage::format::Extent Reseal(std::string& file) {
  storage::format::Extent extent;
  extent.set_id(At<uint64_t>(file, 16));
  for (size_t start = 0, end = kHeaderBytes; end <= file.size(); end = RecordEnd(file, start)) {
    const uint64_t checksum = storage::Checksum(
        std::as_bytes(std::span(file).subspan(start, end - 8 - start)), extent.checksum());
    std::memcpy(&file[end - 8], &checksum, 8);
    extent.set_checksum(checksum);
    extent.set_length(static_cast<int64_t>(start = end));
  }
  return extent;
}

void PutFiles(const std::string& input, FakeDisk& disk) {
  const std::string directory = std::string("data/sets/") + kUuid;
  std::string manifest = input.substr(0, RecordEnd(input, kHeaderBytes));
  std::string segment = input.substr(manifest.size());
  Reseal(manifest);
  // An odd size leaves the segment as it came, and the manifest's extents too.
  const bool repair = input.size() % 2 == 0;
  const storage::format::Extent extent = repair ? Reseal(segment) : storage::format::Extent();
  disk.Put(absl::StrFormat("%s/%016x.seg", directory, At<uint64_t>(segment, 16)), segment);
  disk.Put(directory + "/MANIFEST", manifest);

  storage::format::Manifest parsed;
  if (manifest.size() < kHeaderBytes + 8 ||
      !parsed.ParseFromString(
          manifest.substr(kHeaderBytes + 8, At<uint32_t>(input, kHeaderBytes)))) {
    return;
  }
  parsed.set_uuid(kUuid);
  for (storage::format::Extent& listed : *parsed.mutable_extents()) listed.MergeFrom(extent);
  storage::RecordWriter writer = *storage::RecordWriter::Open(disk, directory + "/MANIFEST", {});
  if (!writer.Add(parsed).ok() || !writer.Flush().ok()) std::abort();
}

void Try(const std::string& input) {
  static const auto engine = kernels::Engine::Create({}).value();
  spdlog::set_level(spdlog::level::off);
  CatalogRig rig(*engine, {.tail_rows = 2, .window_bytes = 1 << (input.size() / 2 % 16)});
  PutFiles(input, rig.disk());
  const auto before = rig.disk().Files();
  const bool started = rig.Start().ok();
  if (started && rig.catalog().List().front().set.ok()) {
    const std::string name = rig.catalog().List().front().name;
    const Points points = rig.Read(name);
    rig.Settle();
    if (!rig.Start().ok() || rig.Read(name) != points) std::abort();
    return;
  }
  auto after = rig.disk().Files();
  after.erase("data/LOCK");
  after.erase("data/CHANGES");
  if (after != before) std::abort();
}

}  // namespace
}  // namespace vernier::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  vernier::test::Try({data, data + size});
  return 0;
}
