// What a command that fails takes back. A shell cannot stop one between two of its calls.
#include "client/cli/undo.h"

#include <vector>

#include "client/cli/connect.h"
#include "gtest/gtest.h"
#include "tests/end_to_end/test_server.h"

namespace vernier::test {
namespace {

TEST(UndoTest, AFailedLoadKeepsWhatAnotherWroteToItsSet) {
  const TestServer server;
  const Client client(server.address());
  for (const cli::Command command : {cli::Command::kKnn, cli::Command::kLoad}) {
    {
      const cli::Arguments arguments = {.command = command, .servers = {server.address()}};
      cli::Undo undo;
      ASSERT_TRUE(cli::CreateProvisionally(client, arguments, "s", {.dimension = 1}, undo).ok());
      ASSERT_TRUE(client.Write("s", Points(std::vector{5.0}, 1)).ok());
    }
    EXPECT_EQ(client.GetSet("s").ok(), command == cli::Command::kLoad);
  }
}

}  // namespace
}  // namespace vernier::test
