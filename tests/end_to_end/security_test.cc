// TLS, tokens and their rotation, on the program itself.
#include <chrono>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"
#include "server/address.h"
#include "tests/client/files.h"
#include "tests/end_to_end/caller.h"
#include "tests/end_to_end/certificates.h"
#include "tests/end_to_end/process.h"

namespace vernier::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Channel = std::shared_ptr<grpc::Channel>;
using Files = std::map<std::string, std::string>;  // By the flag that names each.

constexpr char kReader[] = "hush-reader-0123456789";
constexpr char kWriter[] = "hush-writer-0123456789";
constexpr char kNewWriter[] = "hush-second-0123456789";
constexpr char kGetStats[] = "/vernier.v1.VernierService/GetStats";
constexpr char kDeleteSet[] = "/vernier.v1.VernierService/DeleteSet";

std::string Bearer(const std::string& token) { return "Bearer " + token; }
std::string Half(const std::string& text) { return text.substr(0, text.size() / 2); }

// Of the service, of health and of reflection.
std::vector<std::string> EveryMethod() {
  std::vector<std::string> paths = {
      "/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch",
      "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"};
  const std::string name = v1::VernierService::service_full_name();
  const auto& service =
      *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
  for (int i = 0; i < service.method_count(); ++i) {
    paths.push_back("/" + name + "/" + std::string(service.method(i)->name()));
  }
  return paths;
}

// Sends one message to a method of any kind. OK as soon as one comes back.
grpc::StatusCode Try(const Channel& channel, const std::string& path, const std::string& header,
                     const std::string& message = "") {
  grpc::ClientContext context;
  if (!header.empty()) context.AddMetadata("authorization", header);
  grpc::CompletionQueue queue;
  const auto await = [&queue] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const auto stream = grpc::GenericStub(channel).PrepareCall(&context, path, &queue);
  stream->StartCall(&queue);
  await();
  const grpc::Slice slice(message);
  stream->WriteLast({&slice, 1}, {}, &queue);
  await();
  grpc::ByteBuffer reply;
  stream->Read(&reply, &queue);
  const bool answered = await();
  if (answered) context.TryCancel();
  grpc::Status status;
  stream->Finish(&status, &queue);
  await();
  return answered ? grpc::OK : status.error_code();
}

class SecurityTest : public ::testing::Test {
 protected:
  // Whatever a test did, the log has no secret.
  void TearDown() override {
    if (!server_) return;
    server_->Signal(SIGTERM);
    server_->Wait();
    const std::string line_of_key = identity_.key.substr(identity_.key.find('\n') + 1, 64);
    EXPECT_THAT(server_->output(), AllOf(Not(HasSubstr("hush")), Not(HasSubstr(line_of_key))));
  }

  Files Tls() const { return {{"tls-cert", identity_.certificate}, {"tls-key", identity_.key}}; }
  Files Everything() const {
    Files files = Tls();
    files.insert({{"tls-client-ca", authority_.certificate()},
                  {"read-tokens", "# Dashboards\r\n\r\n" + std::string(kReader) + "\r\n"},
                  {"write-tokens", kWriter}});
    return files;
  }

  // As the kubelet does: each file is a link through "..data", which is swapped.
  void Mount(const Files& files) {
    const std::string folder = ".." + std::to_string(++mounts_);
    std::filesystem::create_directory(scratch_.path() / folder);
    for (const auto& [name, text] : files) scratch_.Write(absl::StrCat(folder, "/", name), text);
    std::filesystem::create_directory_symlink(folder, scratch_.path() / "..next");
    std::filesystem::rename(scratch_.path() / "..next", scratch_.path() / "..data");
  }

  // Returns whether it came to listen.
  bool Start(const Files& files, const std::vector<std::string>& more = {},
             const std::string& listen = "127.0.0.1:0") {
    Mount(files);
    std::vector<std::string> command = {
        Sibling("vernier-server"), "--listen=" + listen, "--backend=cpu",
        "--log-level=debug",       "--grace=0.1",        "--data-dir",
        scratch_.path() / "sets"};
    for (const auto& [name, text] : files) {
      std::filesystem::remove(scratch_.path() / name);
      std::filesystem::create_symlink("..data/" + name, scratch_.path() / name);
      command.insert(command.end(), {"--" + name, scratch_.path() / name});
    }
    command.insert(command.end(), more.begin(), more.end());
    server_.emplace(command);
    address_ = server_->ReadAfter("Listening on ");
    return !address_.empty();
  }

  // Why it does not start.
  std::string Refusal(const Files& files, const std::vector<std::string>& more = {},
                      const std::string& listen = "127.0.0.1:0") {
    if (Start(files, more, listen)) return "It started.";
    EXPECT_NE(server_->Wait(), 0);
    EXPECT_THAT(server_->output(), Not(HasSubstr("hush")));
    return server_->output();
  }

  // Each has a connection of its own.
  Channel Connect(const std::shared_ptr<grpc::ChannelCredentials>& credentials) const {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(address_, credentials, arguments);
  }
  Channel Connect(const Authority& trusted, const Identity& own = {}) const {
    return Connect(grpc::SslCredentials({trusted.certificate(), own.key, own.certificate}));
  }
  Channel Trusted() const { return Connect(authority_, authority_.Issue()); }
  Caller As(const std::string& token) const {
    const Identity own = authority_.Issue();
    return Caller(Connect(grpc::CompositeChannelCredentials(
        grpc::SslCredentials({authority_.certificate(), own.key, own.certificate}),
        grpc::AccessTokenCredentials(token))));
  }

  Process& server() { return *server_; }
  const Authority& authority() const { return authority_; }

 private:
  const Authority authority_;
  const Identity identity_ = authority_.Issue();
  Scratch scratch_;
  int mounts_ = 0;
  std::optional<Process> server_;
  std::string address_;
};

TEST_F(SecurityTest, EveryMethodRefusesNoTokenAndAWrongToken) {
  for (const bool tls : {true, false}) {
    ASSERT_TRUE(Start(tls ? Everything() : Files{{"write-tokens", kWriter}})) << server().output();
    const Channel channel = tls ? Trusted() : Connect(grpc::InsecureChannelCredentials());
    const std::string right = kWriter;
    for (const std::string& path : EveryMethod()) {
      for (const std::string& header :
           {std::string(), Bearer(kNewWriter), Bearer(right + "0"), Bearer(Half(right)),
            std::string("Bearer"), right, "Basic " + right}) {
        EXPECT_EQ(Try(channel, path, header), grpc::UNAUTHENTICATED) << path << " " << header;
      }
      EXPECT_THAT(Try(channel, path, "bearer " + right),
                  ::testing::AnyOf(grpc::OK, grpc::INVALID_ARGUMENT, grpc::NOT_FOUND))
          << path;
    }
  }
}

TEST_F(SecurityTest, EveryMethodRefusesAnUntrustedCertificate) {
  ASSERT_TRUE(Start(Everything())) << server().output();
  const Authority stranger;
  const Identity expired = authority().Issue("DNS:client", -std::chrono::hours(1));
  for (const std::string& path : EveryMethod()) {
    for (const Channel& channel :
         {Connect(authority(), stranger.Issue()), Connect(authority(), expired),
          Connect(authority()), Connect(grpc::InsecureChannelCredentials())}) {
      EXPECT_EQ(Try(channel, path, Bearer(kWriter)), grpc::UNAVAILABLE) << path;
    }
  }
  EXPECT_EQ(Try(Trusted(), kGetStats, Bearer(kWriter)), grpc::OK);
}

TEST_F(SecurityTest, AReadTokenMayCallEveryMethodButThoseThatWrite) {
  ASSERT_TRUE(Start(Everything())) << server().output();
  const Channel channel = Trusted();
  std::set<std::string> denied;
  for (const std::string& path : EveryMethod()) {
    const grpc::StatusCode code = Try(channel, path, Bearer(kReader));
    if (code == grpc::PERMISSION_DENIED) {
      denied.insert(path.substr(path.rfind('/') + 1));
    } else {
      EXPECT_EQ(code, Try(channel, path, Bearer(kWriter))) << path;
    }
  }
  EXPECT_THAT(denied, ElementsAre("CreateSet", "DeletePoints", "DeleteSet", "WritePoints"));

  const char* write =
      "header { set: 'a' } points { dimension: 1 float32: 7 } commit { row_count: 1 }";
  const Caller writer = As(kWriter);
  const Caller reader = As(kReader);
  ASSERT_THAT(writer.Create("name: 'a' schema { dimension: 1 }"), Succeeds());
  ASSERT_THAT(writer.Write({write}), Succeeds());
  const auto is_denied = FailsWith(grpc::PERMISSION_DENIED, "", "may only read");
  EXPECT_THAT(reader.Create("name: 'b' schema { dimension: 1 }"), is_denied);
  EXPECT_THAT(reader.Write({write}), is_denied);
  EXPECT_THAT(reader.DeletePoints("set: 'a' ids { ids: 0 }"), is_denied);
  EXPECT_THAT(reader.Delete("a"), is_denied);
  EXPECT_THAT(reader.ListNames(), ElementsAre("a"));
  EXPECT_THAT(reader.Read("set: 'a'").entries, ElementsAre(7));
}

TEST_F(SecurityTest, WithoutAuthoritiesAClientNeedsOnlyItsTokenAlsoAfterARotation) {
  Files files = Tls();
  files["write-tokens"] = kWriter;
  ASSERT_TRUE(Start(files)) << server().output();
  EXPECT_EQ(Try(Connect(authority()), kGetStats, Bearer(kWriter)), grpc::OK);
  EXPECT_EQ(Try(Trusted(), kGetStats, ""), grpc::UNAUTHENTICATED);

  const Authority next;
  const Identity identity = next.Issue();
  Mount({{"tls-cert", identity.certificate}, {"tls-key", identity.key}, {"write-tokens", kWriter}});
  ASSERT_EQ(server().ReadAfter("Reloaded "), "--tls-cert and --tls-key");
  EXPECT_EQ(Try(Connect(next), kGetStats, Bearer(kWriter)), grpc::OK);
  EXPECT_EQ(Try(Connect(authority()), kGetStats, Bearer(kWriter)), grpc::UNAVAILABLE);
}

TEST_F(SecurityTest, ACertificateAloneMayWrite) {
  Files files = Tls();
  files["tls-client-ca"] = authority().certificate();
  ASSERT_TRUE(Start(files)) << server().output();
  EXPECT_THAT(Caller(Trusted()).Create("name: 'a' schema { dimension: 1 }"), Succeeds());
  EXPECT_EQ(Try(Connect(authority()), kGetStats, ""), grpc::UNAVAILABLE);
}

TEST_F(SecurityTest, TheMessageOfACallWithoutATokenIsNeverHeld) {
  ASSERT_TRUE(Start(Everything())) << server().output();
  ASSERT_EQ(Try(Trusted(), kGetStats, Bearer(kReader)), grpc::OK);
  const int64_t before = server().PeakResidentBytes();
  const std::string large(63 << 20, '\0');
  // Each on a new connection, since gRPC's own buffers grow with the traffic of one.
  for (const std::string& path : EveryMethod()) {
    EXPECT_EQ(Try(Trusted(), path, "", large), grpc::UNAUTHENTICATED) << path;
  }
  EXPECT_LT(server().PeakResidentBytes() - before, std::ssize(large));
}

TEST_F(SecurityTest, ASwappedSecretAppliesWithoutARestart) {
  ASSERT_TRUE(Start(Everything())) << server().output();
  const Channel old = Trusted();
  ASSERT_EQ(Try(old, kGetStats, Bearer(kWriter)), grpc::OK);

  const Authority next;
  const Identity identity = next.Issue();
  Mount({{"tls-cert", identity.certificate},
         {"tls-key", identity.key},
         {"tls-client-ca", next.certificate()},
         {"read-tokens", kWriter},
         {"write-tokens", kNewWriter}});
  for (int secret = 0; secret < 4; ++secret) ASSERT_NE(server().ReadAfter("Reloaded "), "");

  const Channel fresh = Connect(next, next.Issue());
  EXPECT_EQ(Try(fresh, kDeleteSet, Bearer(kNewWriter)), grpc::NOT_FOUND);
  EXPECT_EQ(Try(fresh, kDeleteSet, Bearer(kWriter)), grpc::PERMISSION_DENIED);
  EXPECT_EQ(Try(fresh, kGetStats, Bearer(kReader)), grpc::UNAUTHENTICATED);
  EXPECT_EQ(Try(Connect(next, authority().Issue()), kGetStats, Bearer(kWriter)), grpc::UNAVAILABLE);
  EXPECT_EQ(Try(Connect(authority(), next.Issue()), kGetStats, Bearer(kWriter)), grpc::UNAVAILABLE);
  // A connection keeps its handshake, but each call needs a current token.
  EXPECT_EQ(Try(old, kGetStats, Bearer(kNewWriter)), grpc::OK);
  EXPECT_EQ(Try(old, kGetStats, Bearer(kReader)), grpc::UNAUTHENTICATED);
}

TEST_F(SecurityTest, ABadRotationKeepsWhatWorkedAndDoesNotHoldUpARevocation) {
  ASSERT_TRUE(Start(Everything())) << server().output();
  Files files = Everything();
  files["tls-key"] = authority().Issue().key;
  files["tls-client-ca"] = Half(Authority().certificate());
  files["read-tokens"] = "";
  files["write-tokens"] = kNewWriter;
  Mount(files);
  for (int secret = 0; secret < 4; ++secret) ASSERT_NE(server().ReadAfter(" --"), "");
  EXPECT_THAT(server().output(),
              AllOf(HasSubstr("Keeping the old --tls-cert and --tls-key: the key is not that"),
                    HasSubstr("Keeping the old --tls-client-ca: certificate 1 is cut short"),
                    HasSubstr("Keeping the old --read-tokens: it is empty"),
                    HasSubstr("Reloaded --write-tokens")));
  EXPECT_EQ(Try(Trusted(), kGetStats, Bearer(kReader)), grpc::OK);
  EXPECT_EQ(Try(Trusted(), kGetStats, Bearer(kWriter)), grpc::UNAUTHENTICATED);

  files["read-tokens"] = "# Nobody\n";
  Mount(files);
  EXPECT_EQ(server().ReadAfter("Reloaded "), "--read-tokens");
  EXPECT_EQ(Try(Trusted(), kGetStats, Bearer(kReader)), grpc::UNAUTHENTICATED);
}

TEST_F(SecurityTest, RevokingATokenEndsItsPipelineAndItsWriteAndNoOthers) {
  ASSERT_TRUE(Start(Everything())) << server().output();
  const Caller writer = As(kWriter);
  const Caller reader = As(kReader);
  ASSERT_THAT(writer.Create("name: 'a' schema { dimension: 1 }"), Succeeds());
  grpc::ClientContext contexts[3];
  v1::WritePointsResponse written;
  const auto write = writer.stub().WritePoints(&contexts[0], &written);
  ASSERT_TRUE(write->Write(
      Parse<v1::WritePointsRequest>("header { set: 'a' } points { dimension: 1 float32: 7 }")));
  const auto revoked = writer.stub().Pipeline(&contexts[1]);
  const auto kept = reader.stub().Pipeline(&contexts[2]);
  v1::PipelineResponse answers;
  const auto works = [&](const auto& pipeline) {
    return pipeline->Write(Parse<v1::PipelineRequest>("queries {}")) && pipeline->Read(&answers);
  };
  ASSERT_TRUE(works(revoked) && works(kept));

  Files files = Everything();
  files["write-tokens"] = kNewWriter;
  Mount(files);
  ASSERT_EQ(server().ReadAfter("Reloaded "), "--write-tokens");
  EXPECT_FALSE(revoked->Read(&answers));
  EXPECT_THAT(Ending(revoked->Finish()), FailsWith(grpc::UNAVAILABLE, "", "revoked"));
  write->WriteLast(Parse<v1::WritePointsRequest>("commit { row_count: 1 }"), {});
  EXPECT_THAT(Ending(write->Finish()), FailsWith(grpc::UNAVAILABLE, "", "revoked"));
  EXPECT_EQ(reader.Get("a").set.point_count(), 0);
  EXPECT_TRUE(works(kept) && kept->WritesDone() && kept->Finish().ok());
}

TEST_F(SecurityTest, UnfitFilesAndFlagsStopTheStart) {
  const auto with = [&](const std::string& name, const std::string& text) {
    Files files = Everything();
    files[name] = text;
    return Refusal(files);
  };
  const std::string chain = Tls()["tls-cert"];
  EXPECT_THAT(with("tls-cert", chain + Half(chain)), HasSubstr("certificate 2 is cut short"));
  EXPECT_THAT(with("tls-cert", Tls()["tls-key"]), HasSubstr("there is no certificate"));
  EXPECT_THAT(with("tls-key", Half(Tls()["tls-key"])), HasSubstr("no whole private key"));
  EXPECT_THAT(with("read-tokens", "\nhush"), HasSubstr("line 2 is not a token of 16"));
  EXPECT_THAT(with("write-tokens", Bearer(kWriter)), HasSubstr("line 1 is not a token"));
  const Identity expired = authority().Issue("DNS:localhost", -std::chrono::hours(1));
  EXPECT_THAT(Refusal({{"tls-cert", expired.certificate}, {"tls-key", expired.key}}),
              HasSubstr("has expired"));
  EXPECT_THAT(Refusal({{"tls-cert", chain}}), HasSubstr("together"));
  EXPECT_THAT(Refusal({{"tls-client-ca", chain}}), HasSubstr("needs --tls-cert"));
  EXPECT_THAT(Refusal({}, {"--write-tokens", kWriter}), HasSubstr("No such file"));
  EXPECT_THAT(Refusal({}, {"--write-tokens", ""}), HasSubstr("The path is empty"));
}

TEST_F(SecurityTest, ANetworkAddressNeedsTlsAndCredentialsOrTheFlagInsecure) {
  // In fact this is loopback too, so the test opens nothing to a network.
  const std::string address = "[::ffff:127.0.0.1]:0";
  for (const Files& files : {Files(), Tls(), Files{{"write-tokens", kWriter}}}) {
    EXPECT_THAT(Refusal(files, {}, address), HasSubstr("is not a loopback address"));
  }
  EXPECT_THAT(Refusal({}, {"--insecure=false"}, address), HasSubstr("is not a loopback address"));
  EXPECT_TRUE(Start(Everything(), {}, address)) << server().output();
  EXPECT_TRUE(Start({}, {"--insecure"}, address)) << server().output();
  EXPECT_THAT(server().output(), HasSubstr("Serving a network without"));
}

TEST(AddressTest, OnlyLoopbackAndSocketFilesAreLocal) {
  for (const char* address :
       {"127.0.0.1:7450", "127.8.9.10:0", "[::1]:7450", "localhost:1", "unix:/run/vernier"}) {
    EXPECT_TRUE(server::IsLocal(address)) << address;
  }
  for (const char* address : {"0.0.0.0:7450", "[::]:7450", ":7450", "7450", "", "192.0.2.127:1",
                              "127.0.0.1.example:1", "localhost.example:1", "::1:7450"}) {
    EXPECT_FALSE(server::IsLocal(address)) << address;
  }
}

}  // namespace
}  // namespace vernier::test
