#include "client/cli/arguments.h"

#include <iostream>
#include <map>

#include "CLI/CLI.hpp"
#include "client/client.h"

namespace vernier::cli {
namespace {

constexpr int kUsageError = 2;

CLI::App& AddCommand(CLI::App& app, Arguments& arguments, Command command, const char* name,
                     const char* description) {
  CLI::App& added = *app.add_subcommand(name, description);
  added.callback([&arguments, command] { arguments.command = command; });
  return added;
}

CLI::Option* AddText(CLI::App& app, const char* name, const char* type, std::string& value,
                     const char* description) {
  // An unset shell variable must not read as a flag that was left out.
  const auto not_empty = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
  return app.add_option(name, value, description)->type_name(type)->check(not_empty);
}

CLI::Option* AddList(CLI::App& app, const char* name, const char* type,
                     std::vector<std::string>& values, const char* description) {
  return app.add_option(name, values, description)
      ->type_name(type)
      ->delimiter(',')
      ->allow_extra_args(false);
}

CLI::Option* AddCharacter(CLI::App& app, const char* name, std::optional<char>& value,
                          const std::map<std::string, char>& choices, const char* description) {
  const auto store = [&value, choices](const std::string& text) { value = choices.at(text); };
  const auto check = [choices, description](const std::string& text) {
    return choices.contains(text) ? "" : "\"" + text + "\" is not one of these. " + description;
  };
  return app.add_option_function<std::string>(name, store, description)
      ->type_name("C")
      ->check(check);
}

void AddFileFlags(CLI::App& app, ReadOptions& read) {
  const auto set_header = [&read](int64_t votes) { read.header = votes > 0; };
  for (CLI::Option* option : {
           AddList(app, "--columns", "A,B,C", read.columns,
                   "The coordinates: names, positions from 1, ranges such as 2-4, or all"),
           app.add_flag("--transpose", read.transpose, "Take each column as a point"),
           app.add_option("--skip", read.skip, "Ignore this many lines at the top of a table")
               ->type_name("LINES"),
           app.add_flag_function("--header,!--no-header", set_header,
                                 "Whether a table's first line names its columns"),
           AddCharacter(app, "--separator", read.separator,
                        {{",", ','}, {";", ';'}, {"|", '|'}, {"tab", '\t'}, {"space", ' '}},
                        "Between cells: , ; | tab or space"),
           AddCharacter(app, "--decimal", read.decimal, {{".", '.'}, {",", ','}},
                        "The decimal mark: . or ,"),
       }) {
    option->group("Reading files");
  }
}

void AddSpaceFlags(CLI::App& app, Arguments& arguments, const char* metric, const char* dtype) {
  AddList(app, "--metric", "M", arguments.metrics, metric);
  AddText(app, "-p", "P", arguments.p, "The exponent of minkowski, from 0.1 to inf");
  AddText(app, "--variances", "V,V,V", arguments.variances,
          "Of seuclidean: a list or a file (default: estimated from SET as it is loaded)");
  AddText(app, "--inverse-covariance", "M", arguments.inverse_covariance,
          "Of mahalanobis: a list, row after row, or a file (default: the same)");
  AddText(app, "--box", "L,L,L", arguments.box,
          "Periodic lengths: one for each axis (0: no wrap), or one for all");
  AddText(app, "--dtype", "T", arguments.dtype, dtype)
      ->check(CLI::IsMember({"float32", "float64"}));
  AddFileFlags(app, arguments.read);
}

void AddLoad(CLI::App& root, Arguments& arguments) {
  CLI::App& app = AddCommand(root, arguments, Command::kLoad, "load", "Load files as a set");
  AddText(app, "SET", "", arguments.set, "The name of the set")->required();
  app.add_option("FILE", arguments.files, ".npy, .fvecs, .bvecs, .ivecs, a table, or -")
      ->type_name("")
      ->required();
  app.add_flag("--append", arguments.append, "Add to the set if it exists")
      ->excludes(app.add_flag("--replace", arguments.replace, "Replace the points if it exists"));
  AddSpaceFlags(app, arguments, "Metrics to index for; the first is the default (euclidean)",
                "How to keep the values; float32 rounds them (default: without loss)");
  app.footer("Example:\n  vernier load airports airports.csv --metric haversine");
}

CLI::App& AddQuery(CLI::App& root, Arguments& arguments, Command command, const char* name,
                   const char* description) {
  CLI::App& app = AddCommand(root, arguments, command, name, description);
  AddText(app, "SET", "", arguments.set, "The points: a set's name, or a file")->required();
  AddText(app, "QUERIES", "", arguments.queries, "A file, - or @set (default: the points)");
  AddText(app, "-o,--output", "FILE", arguments.output, "Write here: an array if .npy, else CSV");
  AddText(app, "--ids", "IDS", arguments.ids, "Only these points of SET: 4,8,15 or a file");
  AddText(app, "--query-ids", "IDS", arguments.query_ids, "Only these points of a set as queries");
  if (command != Command::kMatrix) {
    app.add_flag("--exclude-self", arguments.exclude_self, "Leave out each query's own id");
  }
  AddSpaceFlags(app, arguments,
                "euclidean, sqeuclidean, cityblock, chebyshev, minkowski, cosine,\n"
                "correlation, spearman, dot, canberra, braycurtis, jensenshannon,\n"
                "hamming, jaccard, dice, seuclidean, mahalanobis or haversine\n"
                "(default: the set's first)",
                command == Command::kMatrix ? "The type of the entries"
                                            : "float32 rounds the files' values, as in load");
  AddList(app, "--query-columns", "A,B,C", arguments.query_columns, "--columns for QUERIES alone")
      ->group("Reading files");
  return app;
}

void AddKnn(CLI::App& root, Arguments& arguments) {
  CLI::App& app = AddQuery(root, arguments, Command::kKnn, "knn", "Find the k nearest points");
  app.add_option("-k", arguments.k, "How many for each query")->type_name("K")->required();
  AddText(app, "--max-distance", "D", arguments.max_distance, "Leave out those farther than this");
  app.footer(
      "Prints query,id,distance. Examples:\n"
      "  vernier knn airports towns.csv -k 3\n"
      "  vernier knn cloud.xyz -k 8 --exclude-self -o neighbours.npy");
}

void AddRadius(CLI::App& root, Arguments& arguments) {
  CLI::App& app =
      AddQuery(root, arguments, Command::kRadius, "radius", "Find the points within a distance");
  AddText(app, "-r,--radius", "R", arguments.radius, "Inclusive, in the metric's units")
      ->excludes(AddText(app, "--radii", "RADII", arguments.radii,
                         "One for each query: 1,2.5,4 or a file"));
  CLI::Option* limit =
      app.add_option("--limit", arguments.limit, "Only the nearest N of each, and their total")
          ->type_name("N");
  CLI::Option* ids = app.add_flag("--no-distances", arguments.no_distances, "Print query,id");
  CLI::Option* count = app.add_flag("--count", arguments.count, "Print query,count");
  count->excludes(limit)->excludes(ids);
  app.add_flag("--union", arguments.any_query, "Print the id of each point near any query")
      ->excludes(limit)
      ->excludes(ids)
      ->excludes(count);
  app.footer(
      "Prints query,id,distance. Examples:\n"
      "  vernier radius airports towns.csv -r 50000\n"
      "  vernier radius cloud -r 0.5 --count --exclude-self");
}

void AddMatrix(CLI::App& root, Arguments& arguments) {
  CLI::App& app = AddQuery(root, arguments, Command::kMatrix, "matrix",
                           "Measure from each query to every point");
  app.add_flag("--paired", arguments.paired, "Only from query i to point i: one column");
  app.add_flag("--similarity", arguments.similarity, "Print 1/(1+d) instead of each distance d");
  app.footer(
      "Prints one row for each query, and no header. Examples:\n"
      "  vernier matrix ratings.npy --metric cosine --similarity -o similar.npy\n"
      "  vernier matrix before.csv after.csv --paired");
}

void AddReduce(CLI::App& root, Arguments& arguments) {
  CLI::App& app = AddQuery(root, arguments, Command::kReduce, "reduce",
                           "Sum, average or count distances, or find their extremes");
  AddText(app, "--op", "OP", arguments.op, "What to make of the distances of the ordered pairs")
      ->check(CLI::IsMember({"sum", "mean", "min", "max", "count"}))
      ->required();
  CLI::Option* per_query =
      app.add_flag("--per-query", arguments.per_query, "One for each query, not one in total");
  CLI::Option* k =
      app.add_option("-k", arguments.nearest, "Only each query's K nearest points")->type_name("K");
  AddText(app, "--radii", "RADII", arguments.radii, "To count the pairs within: 1,2.5,4 or a file")
      ->excludes(per_query)
      ->excludes(k);
  app.footer(
      "Examples:\n"
      "  vernier reduce stars galaxies.npy --op sum\n"
      "  vernier reduce cloud --op mean --per-query -k 8 --exclude-self\n"
      "  vernier reduce cloud --op count --radii 0.1,0.2,0.4 --exclude-self");
}

void AddSetCommands(CLI::App& root, Arguments& arguments) {
  AddCommand(root, arguments, Command::kList, "list", "List the sets");
  for (CLI::App* app :
       {&AddCommand(root, arguments, Command::kDescribe, "describe", "Describe a set"),
        &AddCommand(root, arguments, Command::kDrop, "drop", "Delete a set")}) {
    AddText(*app, "SET", "", arguments.set, "The name of the set")->required();
  }
}

}  // namespace

std::variant<Arguments, int> ParseArguments(int argc, const char* const* argv) {
  Arguments arguments = {.server = std::string(kDefaultAddress)};
  CLI::App app("Exact nearest-neighbour, radius, distance-matrix and reduction queries.",
               "vernier");
  app.require_subcommand(0, 1)->fallthrough();
  app.set_version_flag("--version", "vernier " VERNIER_VERSION);
  AddText(app, "--server", "ADDR", arguments.server, "The server's host:port")
      ->envname("VERNIER_SERVER")
      ->capture_default_str();
  app.add_option("--timeout", arguments.timeout_seconds, "Give up on a call that takes longer")
      ->type_name("SECONDS");
  app.add_flag("-q,--quiet", arguments.quiet, "Print only results and errors");

  AddLoad(app, arguments);
  AddKnn(app, arguments);
  AddRadius(app, arguments);
  AddMatrix(app, arguments);
  AddReduce(app, arguments);
  AddSetCommands(app, arguments);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kUsageError;
  }
  return arguments;
}

}  // namespace vernier::cli
