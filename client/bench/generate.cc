#include "client/bench/generate.h"

#include <memory>
#include <random>
#include <span>

#include "client/bench/parallel.h"
#include "client/bench/random.h"

namespace vernier::bench {
namespace {

template <typename T>
void Draw(Distribution distribution, Random random, std::span<T> row) {
  std::normal_distribution<float> normal;
  std::uniform_real_distribution<float> uniform;
  for (T& value : row) {
    switch (distribution) {  // clang-format off
      case Distribution::kNormal: value = normal(random); break;
      case Distribution::kUniform: value = uniform(random); break;
      case Distribution::kRatings: value = random.Below(16) == 0 ? 1 + random.Below(5) : 0; break;
    }  // clang-format on
  }
}

template <typename T>
Points GenerateAs(const Shape& shape, uint64_t seed) {
  // Left unwritten, so that the threads fault its pages in together.
  const std::shared_ptr<T[]> memory(new T[shape.rows * shape.dimension]);
  const std::span values(memory.get(), shape.rows * shape.dimension);
  ParallelFor(shape.rows, [&](int64_t row) {
    Draw(shape.distribution, Random(seed, row),
         values.subspan(row * shape.dimension, shape.dimension));
  });
  return {PointsView(values, shape.dimension), memory};
}

}  // namespace

Points Generate(const Shape& shape, uint64_t seed) {
  return shape.type == DataType::kFloat32 ? GenerateAs<float>(shape, seed)
                                          : GenerateAs<double>(shape, seed);
}

}  // namespace vernier::bench
