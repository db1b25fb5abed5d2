// The commands. Each writes its results to standard output and its notes to standard error.
#pragma once

#include "absl/status/status.h"
#include "client/cli/arguments.h"
#include "client/client.h"

namespace vernier::cli {

absl::Status Load(const Client& client, const Arguments& arguments);
absl::Status Get(const Client& client, const Arguments& arguments);
absl::Status Remove(const Client& client, const Arguments& arguments);
absl::Status List(const Client& client, const Arguments& arguments);
absl::Status Describe(const Client& client, const Arguments& arguments);
absl::Status Stats(const Client& client, const Arguments& arguments);
absl::Status Drop(const Client& client, const Arguments& arguments);

absl::Status Knn(const Client& client, const Arguments& arguments);
absl::Status Radius(const Client& client, const Arguments& arguments);
absl::Status Matrix(const Client& client, const Arguments& arguments);
absl::Status Reduce(const Client& client, const Arguments& arguments);

absl::Status Bench(const Client& client, const Arguments& arguments);

}  // namespace vernier::cli
