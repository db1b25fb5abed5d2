// What the command line says.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/bench/options.h"
#include "client/ids.h"
#include "client/io/read.h"
#include "client/options.h"
#include "client/query.h"

namespace vernier::cli {

enum class Command : uint8_t {
  kLoad,
  kGet,
  kRemove,
  kKnn,
  kRadius,
  kMatrix,
  kReduce,
  kList,
  kDescribe,
  kDrop,
  kStats,
  kBench,
  kCompletion
};

// How CSV spells ids, labels and names.
enum class TextStyle : uint8_t {
  kGuarded,      // As they are, but that what looks like a formula gains an apostrophe.
  kVerbatim,     // As they are.
  kSpreadsheet,  // As formulas that give the text, which no spreadsheet then takes for a number.
};

// An empty string is a flag that was not given.
struct Arguments {
  Command command = Command::kList;
  std::vector<std::string> servers;
  ClientOptions client;
  std::optional<double> timeout_seconds;
  bool quiet = false;

  std::string set;
  std::vector<std::string> metrics;
  std::string p;
  std::string variances;
  std::string inverse_covariance;
  std::string box;
  std::string dtype;
  ReadOptions read;
  bool json = false;
  TextStyle text_style = TextStyle::kGuarded;

  // The files of load, or one that stands for SET. Never QUERIES.
  std::string id_column;
  std::optional<IdType> id_type;
  std::string label_column;
  std::string label_separator;  // Of get too.
  std::vector<std::string> pivot;

  // load
  std::vector<std::string> files;
  bool append = false;
  bool replace = false;
  bool ephemeral = false;
  std::string labels;
  std::string request_id;  // Of remove too.

  // get and remove, which also take `ids`
  std::vector<std::string> id_words;
  bool with_labels = false;

  // The filter of a query or of get
  std::string any_labels;
  std::string all_labels;
  std::string no_labels;
  std::string allow;
  std::string deny;
  std::string deny_per_query;

  // knn, radius, matrix and reduce
  std::string queries;
  std::vector<std::string> query_columns;
  std::string ids;
  std::string query_ids;
  std::string output;
  bool exclude_self = false;
  Priority priority = Priority::kNormal;

  // knn
  int64_t k = 0;
  std::string max_distance;

  // radius
  std::string radius;
  std::string radii;  // Of reduce too.
  std::optional<int64_t> limit;
  bool count = false;
  bool no_distances = false;
  bool any_query = false;

  // matrix
  bool paired = false;
  bool similarity = false;

  // reduce
  std::string op;
  bool per_query = false;
  std::optional<int64_t> nearest;

  // bench, which also takes `set`, `queries`, `radius`, `priority` and a metric
  bench::Options bench;
  std::string report;
  std::string plot;

  // completion
  std::string shell;
};

}  // namespace vernier::cli
