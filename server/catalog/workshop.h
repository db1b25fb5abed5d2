// What new versions of a set are made with.
#pragma once

#include "kernels/engine.h"
#include "server/budget.h"
#include "server/options.h"

namespace vernier::server {

struct Workshop {
  kernels::Engine& engine;
  Budget& host;
  LayoutOptions layout;
};

}  // namespace vernier::server
