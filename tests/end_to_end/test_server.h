// A real server for tests.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "kernels/options.h"
#include "server/options.h"
#include "server/server.h"
#include "tests/support/backends.h"
#include "tests/support/fake_disk.h"

namespace vernier::test {

// Serves on a free loopback port, in this process, until it is destroyed. Its files lie in
// memory, and it starts with no sets unless it is given a disk that has some. The device must
// exist: see RequireDevice.
class TestServer {
 public:
  explicit TestServer(const kernels::DeviceOptions& device = kCpu)
      : TestServer(device, {.slices = server::SliceOptions::For(device.backend)}) {}

  TestServer(const kernels::DeviceOptions& device, server::Options options)
      : TestServer(*SharedEngine(device).value(), std::move(options),
                   std::make_shared<FakeDisk>()) {}

  TestServer(kernels::Engine& engine, server::Options options, std::shared_ptr<FakeDisk> disk)
      : disk_(std::move(disk)) {
    options.data_directory = "data";
    options.listen = "127.0.0.1:0";
    options.grace = {};
    server_ = server::Server::Start(engine, options, *disk_).value();
  }

  std::string address() const { return "127.0.0.1:" + std::to_string(server_->port()); }
  server::Server& server() const { return *server_; }

 private:
  std::shared_ptr<FakeDisk> disk_;
  std::unique_ptr<server::Server> server_;
};

}  // namespace vernier::test
