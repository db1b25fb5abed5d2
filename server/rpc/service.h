// What serves each method of VernierService.
#pragma once

#include <vector>

#include "server/rpc/listener.h"

namespace vernier::server {

std::vector<Method> Methods();

}  // namespace vernier::server
