// Memory on a device, which may be the host itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace vernier::kernels {

// Below Engine, failures are exceptions: std::bad_alloc, or this.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Where a device's arrays are counted.
class Account {
 public:
  virtual ~Account() = default;

  virtual void Charge(size_t bytes) = 0;  // Throws std::bad_alloc to refuse them.
  virtual void Refund(size_t bytes) noexcept = 0;
};

struct Transfer {
  void* to;
  const void* from;
  size_t bytes;
};

// Allocations, copies and kernels take effect in the order they are issued, possibly later.
// Only Free and Release may be called from several threads at once.
class Memory {
 public:
  virtual ~Memory() = default;

  // Before the first array is made. `account` must outlive the last.
  void ChargeTo(Account& account) { account_ = &account; }

  // Allocate and Free, through the account if there is one.
  void* Acquire(size_t bytes);
  void Release(void* data, size_t bytes) noexcept;

  virtual void* Allocate(size_t bytes) = 0;
  virtual void Free(void* data) noexcept = 0;
  // What could be allocated now, less a margin for the memory that no array holds.
  virtual int64_t AvailableBytes() const = 0;
  // Returns freed memory to the system, until the process holds about `keep` bytes.
  virtual void Trim(int64_t keep) = 0;

  // `from` may be reused as soon as this returns.
  virtual void CopyIn(void* to, const void* from, size_t bytes) = 0;
  // These two wait for the copies, and so for all earlier work.
  virtual void CopyAllOut(std::span<const Transfer> transfers) = 0;
  void CopyOut(void* to, const void* from, size_t bytes) { CopyAllOut({{{to, from, bytes}}}); }
  virtual void CopyWithin(void* to, const void* from, size_t bytes) = 0;
  virtual void Clear(void* data, size_t bytes) = 0;
  virtual void Synchronize() = 0;

 private:
  Account* account_ = nullptr;
};

// Owns uninitialised elements on a device, and must not outlive it.
template <typename T>
class Array {
 public:
  Array() = default;
  Array(Memory& memory, int64_t size)
      : data_(size == 0 ? nullptr : static_cast<T*>(memory.Acquire(size * sizeof(T))),
              {&memory, size}) {}

  static Array Zeros(Memory& memory, int64_t size) {
    Array array(memory, size);
    if (size > 0) memory.Clear(array.data(), array.bytes());
    return array;
  }

  static Array CopyOf(Memory& memory, std::span<const T> values) {
    Array array(memory, std::ssize(values));
    if (!values.empty()) {
      memory.CopyIn(static_cast<void*>(array.data()), static_cast<const void*>(values.data()),
                    array.bytes());
    }
    return array;
  }

  T* data() const { return data_.get(); }
  int64_t size() const { return data_ ? data_.get_deleter().size : 0; }
  int64_t bytes() const { return size() * static_cast<int64_t>(sizeof(T)); }

  // These two wait for the device.
  std::vector<T> ToHost() const {
    std::vector<T> values(size());
    if (data_) memory().CopyOut(values.data(), data(), bytes());
    return values;
  }
  T Read(int64_t index) const {
    T value;
    memory().CopyOut(&value, data() + index, sizeof(T));
    return value;
  }

 private:
  struct Release {
    Memory* memory;
    int64_t size;
    void operator()(T* data) const { memory->Release(static_cast<void*>(data), size * sizeof(T)); }
  };

  Memory& memory() const { return *data_.get_deleter().memory; }

  std::unique_ptr<T, Release> data_;
};

template <typename T>
Array<T> Concatenate(Memory& memory, std::vector<Array<T>> pieces) {
  if (pieces.size() == 1) return std::move(pieces.front());
  int64_t size = 0;
  for (const Array<T>& piece : pieces) size += piece.size();
  Array<T> whole(memory, size);
  T* end = whole.data();
  for (const Array<T>& piece : pieces) {
    if (piece.size() > 0) memory.CopyWithin(end, piece.data(), piece.bytes());
    end += piece.size();
  }
  return whole;
}

}  // namespace vernier::kernels
