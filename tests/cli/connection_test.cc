// The flags for TLS, tokens and replicas.
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"
#include "tests/end_to_end/certificates.h"
#include "tests/end_to_end/test_server.h"

namespace vernier::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kNoSets[] = "name,points,dimension,dtype,metrics\n";

class ConnectionTest : public ShellTest {
 protected:
  // Wants a certificate and a token, and has a name that is not its address.
  server::Options Secured() const {
    const Authority authority;
    const Identity own = authority.Issue("DNS:vernier.test");
    const Identity caller = authority.Issue();
    folder().Write("cert", caller.certificate);
    folder().Write("key", caller.key);
    server::Options options = {.slices = server::SliceOptions::For(GetParam().backend)};
    options.security = {.certificate = folder().Write("server-cert", own.certificate),
                        .key = folder().Write("server-key", own.key),
                        .client_authorities = folder().Write("ca", authority.certificate()),
                        .read_tokens = folder().Write("read", "a-token-that-only-reads\n"),
                        .write_tokens = folder().Write("write", "a-token-that-also-writes\n")};
    return options;
  }
};
VERNIER_INSTANTIATE_BACKENDS(ConnectionTest);

TEST_P(ConnectionTest, EveryCommandAndItsCleanUpUseTheVariables) {
  const TestServer server(GetParam(), Secured());
  const std::string secure = "export VERNIER_SERVER=" + server.address() +
                             " VERNIER_TLS=true VERNIER_CA_FILE=ca VERNIER_CERT_FILE=cert "
                             "VERNIER_KEY_FILE=key VERNIER_SERVER_NAME=vernier.test "
                             "VERNIER_TOKEN_FILE=write; set -e; ";
  folder().Write("a.csv", "1\n5\n");
  EXPECT_EQ(Out(secure + "vernier load s a.csv; vernier remove s 0; vernier get s"),
            "id,x1\n1,5\n");
  EXPECT_EQ(Out(secure + "vernier matrix s a.csv --token-file read"), "4\n0\n");
  EXPECT_THAT(Out(secure + "vernier __complete 'vernier drop '"), HasSubstr("\ns\n"));
  EXPECT_THAT(Err(secure + "vernier drop s --token-file read"), HasSubstr("--token-file a write"));

  Out(secure +
      "vernier drop s; vernier matrix a.csv --box 9; vernier bench --points 50 "
      "--concurrency 2 --duration 0.1 --via pipeline");
  Err(secure + "echo 0 | vernier load t - --metric cosine");
  EXPECT_EQ(Out(secure + "vernier list"), kNoSets);
}

TEST_P(ConnectionTest, ARefusalNamesTheFlagToAdd) {
  const TestServer server(GetParam(), Secured());
  const std::string list = "vernier list --server " + server.address();
  const std::string tls =
      " --ca-file ca --cert-file cert --key-file key --server-name vernier.test";
  EXPECT_EQ(Out(list + tls + " --token-file read"), kNoSets);
  EXPECT_THAT(Err(list), HasSubstr("--ca-file"));
  EXPECT_THAT(Err(list + tls), HasSubstr("--token-file"));
  EXPECT_THAT(Err(list + " --cert-file cert", 2), HasSubstr("--key-file"));
  const std::string wrong =
      Err("echo a-token-that-is-wrong >wrong;" + list + tls + " --token-file wrong");
  EXPECT_THAT(wrong, HasSubstr("--token-file"));
  EXPECT_THAT(wrong, Not(HasSubstr("a-token")));
}

TEST_P(ConnectionTest, ALostReaderFailsNoCall) {
  Out("seq 0.5 99.5 | vernier load s -");
  for (const std::string flags : {"--readers unix:gone", "--server unix:gone,$VERNIER_SERVER"}) {
    EXPECT_EQ(Out("vernier matrix s --ids 0 --query-ids 3 " + flags), "3\n");
    for (const char* via : {"calls", "pipeline", "blocking"}) {
      const std::string report =
          Out("vernier bench --points 50 --concurrency 2 --duration 0.2 --warmup 0 --json - " +
              flags + " --via " + via);
      EXPECT_THAT(report, HasSubstr("\"answered\""));
      EXPECT_THAT(report, Not(HasSubstr("\"errors\""))) << via;
    }
  }
  EXPECT_EQ(Out("vernier drop s; vernier list"), kNoSets);
}

}  // namespace
}  // namespace vernier::test
