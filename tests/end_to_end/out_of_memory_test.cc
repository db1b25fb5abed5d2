// Allocations that fail on the server's threads.
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <string>

#include "tests/end_to_end/service_test.h"

namespace {

constexpr size_t kLarge = 128 << 10;  // gRPC's own allocations are smaller, and must not fail.

// Counts down the large allocations of other threads. The one that brings it to 0 fails.
std::atomic<int> allocations_left = 0;
thread_local bool is_test_thread = false;

}  // namespace

// Inlined, the pair would look to the compiler like `new` with `free`.
[[gnu::noinline]] void* operator new(size_t size) {
  if (size >= kLarge && !is_test_thread && allocations_left > 0 && --allocations_left == 0) {
    throw std::bad_alloc();
  }
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

namespace vernier::test {
namespace {

class OutOfMemoryTest : public ServiceTest {
 protected:
  // Fails each large allocation of `ask` in turn.
  template <typename Ask>
  void ExpectAnErrorEachTime(const Ask& ask) {
    is_test_thread = true;
    for (int failing = 1;; ++failing) {
      allocations_left = failing;
      const Ending ending = ask();
      AwaitOpenCalls(0);
      if (allocations_left.exchange(0) > 0) {
        EXPECT_THAT(ending, Succeeds());
        EXPECT_GT(failing, 2);
        return;
      }
      EXPECT_THAT(ending, FailsWith(grpc::RESOURCE_EXHAUSTED, "OUT_OF_MEMORY", "memory"));
    }
  }
};
VERNIER_INSTANTIATE_BACKENDS(OutOfMemoryTest);

TEST_P(OutOfMemoryTest, FailsTheCallAndNotTheProcess) {
  Restart({.slices = {.min_queries = 19000}});
  call().Load("line", Line(3));
  call().Load("many", Line(20'000));
  v1::PipelineRequest piped = Parse<v1::PipelineRequest>("queries { nearest { k: 3 } }");
  v1::NearestRequest& nearest = *piped.mutable_queries(0)->mutable_nearest();
  nearest.mutable_data()->set_set("line");
  nearest.mutable_queries()->set_set("many");
  v1::MatrixRequest matrix;
  *matrix.mutable_data() = nearest.data();
  *matrix.mutable_queries() = nearest.queries();

  ExpectAnErrorEachTime([&]() -> Ending { return call().Nearest(nearest); });
  ExpectAnErrorEachTime([&]() -> Ending { return call().Matrix(matrix); });
  ExpectAnErrorEachTime([&]() -> Ending {
    const Answers answers = call().Pipe({piped});
    return answers.ok() ? static_cast<const Ending&>(answers.by_tag.at(0)) : answers;
  });
}

}  // namespace
}  // namespace vernier::test
