#include "kernels/memory.h"

namespace vernier::kernels {

void* Memory::Acquire(size_t bytes) {
  if (account_ == nullptr) return Allocate(bytes);
  account_->Charge(bytes);
  try {
    return Allocate(bytes);
  } catch (...) {
    account_->Refund(bytes);
    throw;
  }
}

void Memory::Release(void* data, size_t bytes) noexcept {
  Free(data);
  if (account_ != nullptr) account_->Refund(bytes);
}

}  // namespace vernier::kernels
