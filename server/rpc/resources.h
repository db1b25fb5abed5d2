// What requests are answered with.
#pragma once

#include "kernels/engine.h"
#include "server/budget.h"
#include "server/catalog/catalog.h"
#include "server/options.h"

namespace vernier::server {

struct Resources {
  kernels::Engine& engine;
  Catalog& catalog;
  Budget& staging;
  Budget& filters;  // For the bitmaps that are cached.
  SliceOptions slices;
};

}  // namespace vernier::server
