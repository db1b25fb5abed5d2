// The program vernier-server, as an operator and grpcurl meet it.
#include "tests/end_to_end/process.h"

#include <csignal>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "grpc/health/v1/health.grpc.pb.h"
#include "tests/client/files.h"
#include "tests/end_to_end/service_test.h"

namespace vernier::test {
namespace {

using grpc::health::v1::Health;
using grpc::health::v1::HealthCheckResponse;
using ::testing::AllOf;
using ::testing::HasSubstr;

class ProcessTest : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    Start();
  }

  void Start(const std::string& program = "vernier-server") {
    server_.reset();
    server_.emplace(Command("127.0.0.1:0", "data", program));
    address_ = server().ReadAfter("Listening on ");
    ASSERT_NE(address_, "") << server().output();
  }

  std::vector<std::string> Command(const std::string& listen, const std::string& directory,
                                   const std::string& program = "vernier-server") const {
    const char* backend = GetParam().backend == kernels::Backend::kCpu ? "cpu" : "cuda";
    return {Sibling(program),
            "--listen",
            listen,
            "--backend",
            backend,
            "--grace",
            "0.1",
            "--device-memory",
            "1GB",
            "--data-dir",
            scratch_.path() / directory};
  }

  Process& server() { return *server_; }
  const std::string& address() { return address_; }

  // What grpcurl prints, without white space.
  std::string Grpcurl(const std::string& method, const std::string& request) {
    Process grpcurl({"grpcurl", "-plaintext", "-d", request, address_, method});
    grpcurl.Wait();
    std::string output = grpcurl.output();
    std::erase_if(output, [](char c) { return c == ' ' || c == '\n'; });
    return output;
  }

 private:
  Scratch scratch_;
  std::optional<Process> server_;
  std::string address_;
};
VERNIER_INSTANTIATE_BACKENDS(ProcessTest);

TEST_P(ProcessTest, StopsOnSigtermDespiteAHalfSentWriteAndAnIdleStream) {
  const Caller caller(address());
  caller.Load("line", Line(3));
  grpc::ClientContext writing;
  v1::WritePointsResponse response;
  const auto writer = caller.stub().WritePoints(&writing, &response);
  ASSERT_TRUE(writer->Write(
      Parse<v1::WritePointsRequest>("header { set: 'line' } points { dimension: 1 float32: 7 }")));

  grpc::ClientContext piping;
  const auto pipeline = caller.stub().Pipeline(&piping);
  v1::PipelineResponse answers;
  ASSERT_TRUE(pipeline->Write(Parse<v1::PipelineRequest>("queries {}")) &&
              pipeline->Read(&answers));

  grpc::ClientContext watching;
  const auto health = Health::NewStub(caller.channel());
  const auto watch = health->Watch(&watching, {});
  HealthCheckResponse state;
  ASSERT_TRUE(watch->Read(&state));
  EXPECT_EQ(state.status(), HealthCheckResponse::SERVING);

  server().Signal(SIGTERM);
  EXPECT_EQ(server().Wait(), 0) << server().output();
  EXPECT_FALSE(writer->Finish().ok());
  EXPECT_EQ(pipeline->Finish().error_message(), "The server is stopping.");
  ASSERT_TRUE(watch->Read(&state));
  EXPECT_EQ(state.status(), HealthCheckResponse::NOT_SERVING);

  Start();
  EXPECT_THAT(Caller(address()).Read("set: 'line'").entries, ::testing::ElementsAre(0, 1, 2));
}

TEST_P(ProcessTest, AStickyErrorOrAHangTurnsHealthOffFailsCallsAndEndsTheProcess) {
  for (const int fault : {SIGUSR1, SIGUSR2}) {
    Start("vernier-faulty-server");
    const Caller caller(address());
    const std::string name = std::to_string(fault);
    caller.Load(name, Line(3));
    grpc::ClientContext watching;
    const auto health = Health::NewStub(caller.channel());
    const auto watch = health->Watch(&watching, {});
    HealthCheckResponse state;
    ASSERT_TRUE(watch->Read(&state));

    server().Signal(fault);
    const Answer answer = caller.Nearest("k: 1 data { set: '" + name + "' }");
    EXPECT_THAT(answer.code, ::testing::AnyOf(grpc::UNAVAILABLE, grpc::INTERNAL)) << answer;
    ASSERT_TRUE(watch->Read(&state));
    EXPECT_EQ(state.status(), HealthCheckResponse::NOT_SERVING);
    EXPECT_EQ(server().Wait(), 1);
    EXPECT_THAT(server().output(), HasSubstr("The device has failed"));
  }
}

TEST_P(ProcessTest, ASecondServerOnTheDataDirectoryRefusesToStart) {
  Process second(Command("127.0.0.1:0", "data"));
  EXPECT_EQ(second.Wait(), 1);
  EXPECT_THAT(second.output(), HasSubstr("Another server is using the data directory"));
}

TEST_P(ProcessTest, ASecondServerOnThePortRefusesToStart) {
  Process second(Command(address(), "other"));
  EXPECT_EQ(second.Wait(), 1);
  EXPECT_THAT(second.output(), HasSubstr("Cannot listen on " + address()));
}

TEST_P(ProcessTest, EscapesNamesInItsLog) {
  ASSERT_THAT(Caller(address()).Create(R"(name: 'a"\u202e' schema { dimension: 1 })"), Succeeds());
  EXPECT_EQ(server().ReadAfter("Created the set "), R"("a\"\xe2\x80\xae")");
}

// The calls that docs/api.md shows.
TEST_P(ProcessTest, GrpcurlCreatesFillsAndQueriesASetThroughReflection) {
  if (!Process({"grpcurl", "-version"}).started()) GTEST_SKIP() << "grpcurl is not in PATH";
  const std::string service = "vernier.v1.VernierService/";
  EXPECT_THAT(Grpcurl(service + "CreateSet", R"({"name": "demo", "schema": {"dimension": 2}})"),
              HasSubstr(R"("version":"1")"));
  EXPECT_THAT(Grpcurl(service + "WritePoints", R"({"header": {"set": "demo"},
                "points": {"dimension": 2, "float64": [0, 0, 3, 4, 6, 8]},
                "commit": {"row_count": 3}})"),
              HasSubstr(R"("version":"2")"));
  EXPECT_THAT(Grpcurl(service + "Nearest", R"({"data": {"set": "demo"}, "k": 2,
                "queries": {"points": {"dimension": 2, "float64": [6, 8]}}})"),
              HasSubstr(R"("ids":["2","1"],"distances":[0,5])"));
  EXPECT_THAT(Grpcurl(service + "Radius", R"({"data": {"set": "demo"}, "radius": 5,
                "exclude_self": true, "form": "RADIUS_FORM_COUNTS"})"),
              HasSubstr(R"("totals":["1","2","1"])"));
  EXPECT_THAT(Grpcurl(service + "Matrix", R"({"data": {"set": "demo"}})"),
              HasSubstr(R"("float64":[0,5,10,5,0,5,10,5,0])"));
  EXPECT_THAT(Grpcurl(service + "GetSet", R"({"name": "nope"})"),
              AllOf(HasSubstr("NotFound"), HasSubstr("google.rpc.ErrorInfo")));
  EXPECT_EQ(Grpcurl("grpc.health.v1.Health/Check", R"({"service": "vernier.v1.VernierService"})"),
            R"({"status":"SERVING"})");
}

TEST(ServerFlagsTest, AutoSaysWhatItChoseAndVariablesStandForFlags) {
  const Scratch home;
  Process server({"env", "--unset=VERNIER_DATA_DIR", "XDG_DATA_HOME=" + home.path().string(),
                  "VERNIER_LISTEN=127.0.0.1:0", "VERNIER_BACKEND=auto",
                  "VERNIER_DEVICE_MEMORY=300MB",
                  "CUDA_VISIBLE_DEVICES=", Sibling("vernier-server")});
  EXPECT_THAT(server.ReadAfter("Listening on "), ::testing::Not(HasSubstr(":7450")));
  EXPECT_THAT(server.output(), AllOf(HasSubstr("Not using a GPU"), HasSubstr("Computing on CPU")));
  EXPECT_THAT(server.output(), AllOf(HasSubstr("with 300 MB"), HasSubstr(home.path() / "vernier")));
  EXPECT_TRUE(std::filesystem::exists(home.path() / "vernier/LOCK"));
  server.Signal(SIGINT);
  EXPECT_EQ(server.Wait(), 0);
}

TEST(ServerFlagsTest, AnUnfitVariableIsNotPassedOver) {
  const Scratch scratch;
  for (const char* variable :
       {"VERNIER_WRITE_TOKENS=", "VERNIER_TLS_CLIENT_CA=", "VERNIER_LOG_FORMAT=xml"}) {
    Process server({"env", variable, Sibling("vernier-server"), "--backend", "cpu", "--data-dir",
                    scratch.path(), "--listen", "127.0.0.1:0"});
    ASSERT_EQ(server.ReadAfter("Listening on "), "") << variable;
    EXPECT_GT(server.Wait(), 0) << server.output();
  }
}

TEST(ServerFlagsTest, CudaWithoutAGpuIsAnError) {
  const Scratch scratch;
  Process server({"env", "CUDA_VISIBLE_DEVICES=", Sibling("vernier-server"), "--backend", "cuda",
                  "--data-dir", scratch.path(), "--listen", "127.0.0.1:0"});
  EXPECT_EQ(server.Wait(), 1) << server.output();
}

}  // namespace
}  // namespace vernier::test
