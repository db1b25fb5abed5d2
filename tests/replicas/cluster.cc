#include "tests/replicas/cluster.h"

#include <csignal>
#include <stdexcept>
#include <utility>

namespace vernier::test {

Cluster::Cluster(const std::string& backend) {
  readers_ = {Start(backend, "--follow"), Start(backend, "--follow")};
  writer_ = Start(backend, "--data-dir");
}

std::string Cluster::Start(const std::string& backend, const std::string& directory_flag) {
  std::vector<std::string> command = {Sibling("vernier-server"), directory_flag, directory()};
  command.insert(command.end(),
                 {"--listen", "127.0.0.1:0", "--backend", backend, "--device-memory", "4GB"});
  return members_.emplace_back(std::move(command)).address;
}

Cluster::Member::Member(std::vector<std::string> command)
    : process(std::move(command)), address(process.ReadAfter("Listening on ")) {
  if (address.empty()) throw std::runtime_error(process.output());
  log_reader = std::thread([this] { process.ReadAfter("a line that never comes"); });
}

void Cluster::Member::Kill() {
  process.Signal(SIGKILL);
  if (log_reader.joinable()) log_reader.join();
}

}  // namespace vernier::test
