// The products of a few queries with a tile of rows, for each of Highway's targets.
//
// A lane holds one row and a step takes in kStepBytes of it, so no sum crosses lanes. A Multiplier
// is one way to take a step:
//
//   Stage(codes, steps, lines, words)  Rewrites the first `lines` of a tile of queries as the words
//                                      that Start and Step broadcast, kTileQueries apart.
//   Load(codes)                        One step of a vector of rows.
//   Start(words), Step(sum, rows, words, step), End(sum)
//
// Roofline, in multiply-adds for each instruction: 64 with VNNI; with AVX2, 16 for a multiply and
// an add. Halves are widened to float32, which gives 16 with AVX-512 and 8 with AVX2.

// Highway includes this once for each target.
#if defined(VERNIER_KERNELS_CPU_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef VERNIER_KERNELS_CPU_PRODUCT_INL_H
#undef VERNIER_KERNELS_CPU_PRODUCT_INL_H
#else
#define VERNIER_KERNELS_CPU_PRODUCT_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/scan/job.h"

HWY_BEFORE_NAMESPACE();
namespace vernier::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Ints = hn::ScalableTag<int32_t>;
using FloatVector = hn::Vec<Floats>;
using IntVector = hn::Vec<Ints>;
inline constexpr int kVectorRows = hn::MaxLanes(Floats());

// The most words that a tile of queries is staged as.
inline int64_t StagedWords(int pitch) { return int64_t{pitch / 2 + 1} * kTileQueries; }

struct HalfMultiplier {
  static constexpr int kStepBytes = 2;

  static void Stage(const std::byte* codes, int steps, int lines, int32_t* words) {
    for (int step = 0; step < steps; ++step) {
      for (int line = 0; line < lines; line += kVectorRows) {
        const int i = step * kTileQueries + line;
        hn::StoreU(hn::BitCast(Ints(), Load(codes + i * kStepBytes)), Ints(), words + i);
      }
    }
  }

  static FloatVector Load(const std::byte* codes) {
    const hn::Rebind<hwy::float16_t, Floats> halves;
    return hn::PromoteTo(Floats(),
                         hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(codes)));
  }

  static FloatVector Start(const int32_t* /*words*/) { return hn::Zero(Floats()); }
  static FloatVector Step(FloatVector sum, FloatVector rows, const int32_t* words, int step) {
    return hn::MulAdd(rows, hn::BitCast(Floats(), hn::Set(Ints(), words[step * kTileQueries])),
                      sum);
  }
  static FloatVector End(FloatVector sum) { return sum; }
};

// Four bytes to a lane.
inline IntVector LoadQuads(const std::byte* codes) {
  return hn::LoadU(Ints(), reinterpret_cast<const int32_t*>(codes));
}

#if HWY_TARGET == HWY_SCALAR

struct ByteMultiplier {
  static constexpr int kStepBytes = 4;

  static void Stage(const std::byte* codes, int steps, int /*lines*/, int32_t* words) {
    std::memcpy(words, codes, int64_t{steps} * kTileQueries * kStepBytes);
  }

  static const int8_t* Load(const std::byte* codes) {
    return reinterpret_cast<const int8_t*>(codes);
  }

  static int32_t Start(const int32_t* /*words*/) { return 0; }
  static int32_t Step(int32_t sum, const int8_t* row, const int32_t* words, int step) {
    const auto* query = reinterpret_cast<const int8_t*>(words + step * kTileQueries);
    for (int i = 0; i < kStepBytes; ++i) sum += row[i] * query[i];
    return sum;
  }
  static FloatVector End(int32_t sum) { return hn::Set(Floats(), static_cast<float>(sum)); }
};

#else

// Widens the even and the odd bytes to 16 bits. A product of bytes that stays in 16 bits would
// saturate.
struct ByteMultiplier {
  static constexpr int kStepBytes = 4;

  using Shorts = hn::Repartition<int16_t, Ints>;
  struct Rows {
    hn::Vec<Shorts> even;
    hn::Vec<Shorts> odd;
  };
  struct Sum {
    IntVector first;
    IntVector second;  // Only some targets use it.
  };

  static void Stage(const std::byte* codes, int steps, int lines, int32_t* words) {
    for (int step = 0; step < steps; ++step) {
      for (int line = 0; line < lines; line += kVectorRows) {
        const Rows wide = Load(codes + (step * kTileQueries + line) * kStepBytes);
        int32_t* out = words + 2 * step * kTileQueries + line;
        hn::StoreU(hn::BitCast(Ints(), wide.even), Ints(), out);
        hn::StoreU(hn::BitCast(Ints(), wide.odd), Ints(), out + kTileQueries);
      }
    }
  }

  static Rows Load(const std::byte* codes) {
    const auto pairs = hn::BitCast(Shorts(), LoadQuads(codes));
    return {hn::ShiftRight<8>(hn::ShiftLeft<8>(pairs)), hn::ShiftRight<8>(pairs)};
  }

  static Sum Start(const int32_t* /*words*/) { return {hn::Zero(Ints()), hn::Zero(Ints())}; }
  static Sum Step(Sum sum, Rows rows, const int32_t* words, int step) {
    const auto even = hn::BitCast(Shorts(), hn::Set(Ints(), words[2 * step * kTileQueries]));
    const auto odd = hn::BitCast(Shorts(), hn::Set(Ints(), words[(2 * step + 1) * kTileQueries]));
    sum.first = hn::ReorderWidenMulAccumulate(Ints(), rows.even, even, sum.first, sum.second);
    sum.first = hn::ReorderWidenMulAccumulate(Ints(), rows.odd, odd, sum.first, sum.second);
    return sum;
  }
  static FloatVector End(Sum sum) {
    return hn::ConvertTo(Floats(), hn::RearrangeToOddPlusEven(sum.first, sum.second));
  }
};

#endif

#if HWY_TARGET == HWY_AVX3

// VNNI wants one side unsigned. So 128 is added to the rows' bytes, and a sum starts at -128 times
// the total of its query's. It stays under 255 * 127 * kMaxScanWidth, which is 2^29.
struct VnniMultiplier {
  static constexpr int kStepBytes = 4;

  static bool IsSupported() { return __builtin_cpu_supports("avx512vnni") != 0; }

  static void Stage(const std::byte* codes, int steps, int lines, int32_t* words) {
    for (int line = 0; line < lines; line += kVectorRows) {
      IntVector excess = hn::Zero(Ints());
      for (int step = 0; step < steps; ++step) {
        const IntVector quads = LoadQuads(codes + (step * kTileQueries + line) * kStepBytes);
        hn::StoreU(quads, Ints(), words + (step + 1) * kTileQueries + line);
        excess = AddProducts(excess, Shift(), quads);
      }
      hn::StoreU(hn::Neg(excess), Ints(), words + line);
    }
  }

  static IntVector Load(const std::byte* codes) { return hn::Xor(LoadQuads(codes), Shift()); }

  static IntVector Start(const int32_t* words) { return hn::Set(Ints(), *words); }
  static IntVector Step(IntVector sum, IntVector rows, const int32_t* words, int step) {
    return AddProducts(sum, rows, hn::Set(Ints(), words[(step + 1) * kTileQueries]));
  }
  static FloatVector End(IntVector sum) { return hn::ConvertTo(Floats(), sum); }

 private:
  static IntVector Shift() { return hn::Set(Ints(), static_cast<int32_t>(0x80808080)); }

  // Highway 1.0 has no such operation, and no target for the processors that first had it.
  static IntVector AddProducts(IntVector sum, IntVector unsigned_bytes, IntVector signed_bytes) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(unsigned_bytes.raw), "v"(signed_bytes.raw));
    return sum;
  }
};

#endif

// A tile's codes, and those to prefetch while they are read.
struct TileCodes {
  const std::byte* now;
  const std::byte* next;
  int steps;
};

// Writes kTileRows products for each of the kQueries that are staged from `words` on. The sums of
// kVectors vectors of rows stay in registers.
template <typename Multiplier, int kQueries, int kVectors>
HWY_NOINLINE HWY_FLATTEN void Multiply(const int32_t* words, const TileCodes tile,
                                       float* products) {
  constexpr int kVectorBytes = kVectorRows * Multiplier::kStepBytes;
  for (int slot = 0; slot < kTileRows; slot += kVectors * kVectorRows) {
    decltype(Multiplier::Start(words)) sums[kQueries][kVectors];
#pragma GCC unroll 16
    for (int i = 0; i < kQueries * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] = Multiplier::Start(words + i / kVectors);
    }
    for (int step = 0; step < tile.steps; ++step) {
      const int64_t offset = (int64_t{step} * kTileRows + slot) * Multiplier::kStepBytes;
#pragma GCC unroll 8
      for (int i = 0; i < kVectors * kVectorBytes; i += 64) {
        __builtin_prefetch(tile.next + offset + i, 0, 2);
      }
      decltype(Multiplier::Load(tile.now)) rows[kVectors];
#pragma GCC unroll 8
      for (int i = 0; i < kVectors; ++i) {
        rows[i] = Multiplier::Load(tile.now + offset + i * kVectorBytes);
      }
#pragma GCC unroll 16
      for (int i = 0; i < kQueries * kVectors; ++i) {
        auto& sum = sums[i / kVectors][i % kVectors];
        sum = Multiplier::Step(sum, rows[i % kVectors], words + i / kVectors, step);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kQueries * kVectors; ++i) {
      hn::StoreU(Multiplier::End(sums[i / kVectors][i % kVectors]), Floats(),
                 products + i / kVectors * kTileRows + slot + i % kVectors * kVectorRows);
    }
  }
}

}  // namespace vernier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
