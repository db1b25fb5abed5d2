// Names that are never used twice.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "server/storage/record_file.h"

namespace vernier::storage {

inline constexpr size_t kUuidSize = 36;

inline uint64_t RandomBits() {
  thread_local std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

// Version 4 of RFC 9562.
inline std::string RandomUuid() {
  const uint64_t high = (RandomBits() & ~uint64_t{0xf000}) | 0x4000;
  const uint64_t low = (RandomBits() >> 2) | uint64_t{1} << 63;
  return absl::StrFormat("%08x-%04x-%04x-%04x-%012x", high >> 32, (high >> 16) & 0xffff,
                         high & 0xffff, low >> 48, low & 0xffff'ffff'ffff);
}

inline bool IsUuid(const std::string& text) {
  return text.size() == kUuidSize &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isxdigit(c) || c == '-'; });
}

// The short form of a set's UUID, which replies carry. Never 0.
inline uint64_t UidOf(const std::string& uuid) {
  return Checksum(std::as_bytes(std::span(uuid)), 0) | 1;
}

}  // namespace vernier::storage
