// A real server for tests.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "kernels/options.h"
#include "server/options.h"
#include "server/server.h"
#include "tests/support/backends.h"

namespace vernier::test {

// Serves on a free loopback port, in this process, until it is destroyed. It starts with no sets.
// The device must exist: see RequireDevice.
class TestServer {
 public:
  explicit TestServer(const kernels::DeviceOptions& device = kCpu)
      : TestServer(device, {.slices = server::SliceOptions::For(device.backend)}) {}

  TestServer(const kernels::DeviceOptions& device, server::Options options) {
    options.listen = "127.0.0.1:0";
    options.grace = {};
    server_ = server::Server::Start(*SharedEngine(device).value(), options).value();
  }

  std::string address() const { return "127.0.0.1:" + std::to_string(server_->port()); }
  server::Server& server() const { return *server_; }

 private:
  std::unique_ptr<server::Server> server_;
};

}  // namespace vernier::test
