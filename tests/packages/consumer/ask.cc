#include <iostream>

#include "client/client.h"
#include "vernier/client/connection.h"
#include "vernier/client/io/read.h"
#include "vernier/v1/service.grpc.pb.h"

#if __has_include("server/server.h") || __has_include("client/internal/wire.h")
#error "Vernier's private headers are in reach."
#endif

// Prints the name of the service, and then each point's nearest other point.
bool Ask(const char* address, const char* path) {
  std::cout << vernier::v1::VernierService::service_full_name() << '\n';
  const auto file = vernier::ReadPoints(path);
  if (!file.ok()) return false;
  const vernier::Client client(address);
  if (!client.CreateSet("points", {.dimension = 2}).ok()) return false;
  if (!client.Write("points", file->points).ok()) return false;
  for (const auto& batch : client.Nearest("points", vernier::Self{}, {.exclude_self = true})) {
    if (!batch.ok()) return false;
    for (const vernier::Neighbor& hit : *batch) std::cout << hit.id << ' ' << hit.distance << '\n';
  }
  return true;
}
