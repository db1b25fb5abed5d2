// The steps that join a set's segments, on the CPU.
#include <cstddef>
#include <cstdint>

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"
#include "kernels/loose/rows.h"
#include "kernels/loose/search.h"

namespace vernier::kernels {

void CpuDevice::GatherFrom(const Array<const void*>& rows, int64_t row_bytes, std::byte* out) {
  GatherLooseRows(*this, rows, row_bytes, out);
}

void CpuDevice::NameRows(const int64_t* ids, Answers& answers) {
  NameListedRows(*this, ids, answers);
}

void CpuDevice::SearchLoose(const LooseJob& job, Answers& answers) {
  AddLooseRows(*this, job, answers);
}

}  // namespace vernier::kernels
