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
  if (size >= kLarge && !is_test_thread && allocations_left > 0 &&
      allocations_left.fetch_sub(1) == 1) {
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
  // Fails each large allocation of `ask` in turn. The engine gets over some, by working in parts.
  template <typename Ask>
  void ExpectAnErrorOrTheAnswer(const Ask& ask) {
    is_test_thread = true;
    const Answer whole = ask();
    ASSERT_THAT(whole, Succeeds());
    int errors = 0;
    for (int failing = 1; allocations_left.exchange(failing) == 0; ++failing) {
      const Answer answer = ask();
      AwaitOpenCalls(0);
      if (answer.ok()) {
        EXPECT_TRUE(answer.lists == whole.lists && answer.entries == whole.entries);
      } else {
        EXPECT_THAT(answer, FailsWith(grpc::RESOURCE_EXHAUSTED, "OUT_OF_MEMORY", "memory"));
        ++errors;
      }
    }
    allocations_left = 0;
    EXPECT_GT(errors, 1);
  }
};
VERNIER_INSTANTIATE_BACKENDS(OutOfMemoryTest);

TEST_P(OutOfMemoryTest, FailsTheCallAndNotTheProcess) {
  Restart({.slices = {.min_queries = 19000}});
  call().Load("line", Line(3));
  call().Load("many", Line(20'000));
  auto piped = Parse<v1::PipelineRequest>("queries { nearest { k: 3 } }");
  v1::NearestRequest& nearest = *piped.mutable_queries(0)->mutable_nearest();
  nearest.mutable_data()->set_set("line");
  nearest.mutable_queries()->set_set("many");
  v1::MatrixRequest matrix;
  *matrix.mutable_data() = nearest.data();
  *matrix.mutable_queries() = nearest.queries();

  ExpectAnErrorOrTheAnswer([&] { return call().Nearest(nearest); });
  ExpectAnErrorOrTheAnswer([&] { return call().Matrix(matrix); });
  ExpectAnErrorOrTheAnswer([&] { return call().Pipe({piped}).by_tag.at(0); });
}

}  // namespace
}  // namespace vernier::test
