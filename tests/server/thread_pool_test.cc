#include "server/thread_pool.h"

#include <latch>
#include <string>

#include "gtest/gtest.h"

namespace vernier::server {
namespace {

TEST(ThreadPoolTest, ALongLineDoesNotHoldUpAnother) {
  std::string order;
  std::latch posted(1);
  {
    ThreadPool pool(1);
    pool.Post([&] { posted.wait(); }, 1);
    for (const char task : {'a', 'b', 'c'}) pool.Post([&order, task] { order += task; }, 1);
    pool.Post([&] { order += 'X'; }, 2);
    posted.count_down();
  }
  EXPECT_EQ(order, "Xabc");
}

}  // namespace
}  // namespace vernier::server
