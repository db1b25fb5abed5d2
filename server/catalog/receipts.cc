#include "server/catalog/receipts.h"

#include <span>
#include <utility>

#include "server/storage/record_file.h"

namespace vernier::server {

uint64_t Fingerprint(const Write& write) {
  uint64_t print = static_cast<uint64_t>(write.kind) * 2 + (write.numbered ? 1 : 0);
  const auto mix = [&](const void* data, size_t bytes) {
    print = storage::Checksum({static_cast<const std::byte*>(data), bytes}, print);
  };
  const int64_t rows = write.rows();
  mix(&rows, sizeof(rows));
  for (const Block& block : write.blocks) {
    for (int64_t row = 0; row < block.rows(); ++row) {
      if (!block.ids.empty()) mix(&block.ids[row], sizeof(int64_t));
      for (const std::string_view text : {block.string_ids[row], block.labels[row]}) {
        mix(text.data(), text.size());
      }
      const kernels::PointsView values = block.values.Slice(row, 1);
      mix(values.data, values.bytes());
    }
  }
  return print;
}

const Receipt* Receipts::Find(const std::string& request_id) const {
  const auto found = index_.find(request_id);
  return found == index_.end() ? nullptr : found->second;
}

void Receipts::Add(Receipt receipt) {
  if (all_.size() == kKept) {
    index_.erase(all_.front().request_id);
    all_.pop_front();
  }
  const Receipt& added = all_.emplace_back(std::move(receipt));
  index_.emplace(added.request_id, &added);
}

}  // namespace vernier::server
