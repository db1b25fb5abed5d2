// The client's side of TLS and tokens.
#include <optional>
#include <string>

#include "client/internal/address.h"
#include "gmock/gmock.h"
#include "tests/client/client_test.h"
#include "tests/client/files.h"
#include "tests/end_to_end/certificates.h"

namespace vernier::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kWriteToken[] = "secret-that-writes-0001";
constexpr char kReadToken[] = "secret-that-reads-00002";

// The server needs a client's certificate and a token, and is known only as "vernier.test".
class ClientSecurityTest : public testing::Test {
 protected:
  ClientSecurityTest() {
    const Identity own = authority_.Issue("DNS:vernier.test");
    server::Options options;
    options.security = {.certificate = folder_.Write("server.crt", own.certificate),
                        .key = folder_.Write("server.key", own.key),
                        .client_authorities = folder_.Write("ca.crt", authority_.certificate()),
                        .read_tokens = folder_.Write("readers", kReadToken),
                        .write_tokens = folder_.Write("writers", kWriteToken)};
    server_.emplace(kCpu, options);
    Enrol(authority_);
    folder_.Write("token", std::string("# A comment.\n\n") + kWriteToken + "\r\n");
  }

  void Enrol(const Authority& issuer) const {
    const Identity own = issuer.Issue();
    folder_.Write("client.crt", own.certificate);
    folder_.Write("client.key", own.key);
  }

  SecurityOptions Sound() const {
    return {.ca_file = folder_.path() / "ca.crt",
            .cert_file = folder_.path() / "client.crt",
            .key_file = folder_.path() / "client.key",
            .server_name = "vernier.test",
            .token_file = folder_.path() / "token"};
  }

  Client Connect(const SecurityOptions& security, int attempts = 1) const {
    return Client(server_->address(), {.retry = {attempts}, .pipelines = 1, .security = security});
  }

  // The failure of a client whose `field` is `value`, the same for a call and a pipeline.
  absl::Status With(std::string SecurityOptions::* field, const std::string& value) const {
    SecurityOptions security = Sound();
    security.*field = value;
    const Client client = Connect(security);
    absl::Status status = client.ListSets().status();
    EXPECT_EQ(client.NearestTable(At({1}), At({2}), {.k = 1}).status().code(), status.code());
    EXPECT_THAT(status.ToString(), Not(HasSubstr("secret")));
    return status;
  }

  const Scratch& folder() const { return folder_; }
  const Authority& authority() const { return authority_; }

 private:
  Scratch folder_;
  Authority authority_;
  std::optional<TestServer> server_;
};

TEST_F(ClientSecurityTest, EachPartOfTheCredentialsCounts) {
  using enum absl::StatusCode;
  EXPECT_EQ(With(&SecurityOptions::server_name, "vernier.test"), absl::OkStatus());
  EXPECT_EQ(With(&SecurityOptions::server_name, "").code(), kUnavailable);
  EXPECT_EQ(With(&SecurityOptions::server_name, "other.test").code(), kUnavailable);
  EXPECT_EQ(With(&SecurityOptions::ca_file, "").code(), kUnavailable);
  EXPECT_EQ(
      With(&SecurityOptions::ca_file, folder().Write("other", Authority().certificate())).code(),
      kUnavailable);
  EXPECT_FALSE(With(&SecurityOptions::key_file, folder().Write("k", authority().Issue().key)).ok());
  EXPECT_EQ(With(&SecurityOptions::token_file, "").code(), kUnauthenticated);
  EXPECT_EQ(With(&SecurityOptions::token_file, folder().Write("t", "secret-that-is-wrong")).code(),
            kUnauthenticated);
  EXPECT_THAT(Connect({}).ListSets().status().ToString(), HasSubstr("needs TLS"));
}

TEST_F(ClientSecurityTest, FilesThatCannotBeUsedFailEachCallAndAreNotQuoted) {
  for (const absl::Status& status :
       {With(&SecurityOptions::token_file, kWriteToken),
        With(&SecurityOptions::token_file, folder().Write("t", "")),
        With(&SecurityOptions::token_file, folder().Write("t", "secret with spaces")),
        With(&SecurityOptions::token_file, folder().Write("t", std::string(5000, 'x'))),
        With(&SecurityOptions::key_file, ""), With(&SecurityOptions::key_file, Sound().cert_file),
        With(&SecurityOptions::key_file, "-----BEGIN PRIVATE KEY-----secret"),
        With(&SecurityOptions::ca_file, folder().path()),
        With(&SecurityOptions::ca_file, Sound().token_file)}) {
    EXPECT_TRUE(absl::IsFailedPrecondition(status)) << status;
  }
}

TEST_F(ClientSecurityTest, RotatedFilesApplyToAClientThatIsInUse) {
  Enrol(Authority());
  folder().Write("token", kReadToken);
  const Client client = Connect(Sound(), 2);
  ASSERT_TRUE(absl::IsUnavailable(client.ListSets().status()));
  Enrol(authority());
  ASSERT_EQ(client.ListSets().status(), absl::OkStatus());
  ASSERT_TRUE(absl::IsPermissionDenied(client.CreateSet("s", {.dimension = 1}).status()));
  folder().Write("token", kWriteToken);
  ASSERT_EQ(client.CreateSet("s", {.dimension = 1}).status(), absl::OkStatus());

  folder().Write("token", "");  // As in the middle of a rotation.
  EXPECT_EQ(client.Write("s", At({1})).status(), absl::OkStatus());
}

TEST(CleartextTest, ATokenGoesOnlyToLoopbackUnlessThatIsAllowed) {
  const Scratch folder;
  server::Options options;
  options.security.write_tokens = folder.Write("token", kWriteToken);
  const TestServer server(kCpu, options);
  ClientOptions client = {.security = {.token_file = options.security.write_tokens}};
  EXPECT_EQ(Client(server.address(), client).ListSets().status(), absl::OkStatus());

  // The same server, as a list for gRPC, which the client does not take to be on this machine.
  const std::string list = "ipv4:" + server.address() + "," + server.address();
  const absl::Status refusal = Client(list, client).CreateSet("s", {.dimension = 1}).status();
  EXPECT_TRUE(absl::IsFailedPrecondition(refusal));
  EXPECT_THAT(refusal.ToString(), HasSubstr("clear text"));
  client.security.allow_cleartext_token = true;
  EXPECT_EQ(Client(list, client).CreateSet("s", {.dimension = 1}).status(), absl::OkStatus());
}

TEST(CleartextTest, OnlyWhatIsSurelyThisMachineIsLoopback) {
  for (const char* address : {"127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "[::ffff:127.0.0.1]:1",
                              "localhost:1", "dns:///localhost:1", "ipv6:[::1]:1", "unix:/a"}) {
    EXPECT_TRUE(internal::IsLoopback(address)) << address;
  }
  for (const char* address : {"127.example:1", "127.0.0.1.example:1", "localhost.example:1",
                              "localhost:1@example:1", "192.0.2.1:1", "[2001:db8::1]:1",
                              "ipv4:127.0.0.1:1,192.0.2.1:1", "dns://192.0.2.1/localhost:1", ""}) {
    EXPECT_FALSE(internal::IsLoopback(address)) << address;
  }
}

}  // namespace
}  // namespace vernier::test
