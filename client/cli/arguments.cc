#include "client/cli/arguments.h"

#include <functional>
#include <iostream>
#include <map>

#include "CLI/CLI.hpp"
#include "client/client.h"
#include "client/internal/text.h"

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

// CLI11 alone would read 010 as octal and 0x10 as hexadecimal.
template <typename Value>
CLI::Option* AddWhole(CLI::App& app, const char* name, const char* type, Value& value,
                      const char* description) {
  const auto in_decimal = [](std::string& text) {
    const std::optional<int64_t> number = internal::ParseNumber<int64_t>(text);
    if (!number) return internal::Quote(text) + " is not a whole number of up to 63 bits";
    text = std::to_string(*number);
    return std::string();
  };
  return app.add_option(name, value, description)
      ->type_name(type)
      ->transform(CLI::Validator(in_decimal, ""));
}

// Unlike CLI::Range, it refuses NaN and keeps out of the help.
std::function<std::string(const std::string&)> Within(double least, double most) {
  return [least, most](const std::string& text) {
    const std::optional<double> number = internal::ParseNumber<double>(text);
    if (number && *number >= least && *number <= most) return std::string();
    return internal::Quote(text) + " is not from " + internal::FormatNumber(least) + " to " +
           internal::FormatNumber(most);
  };
}

template <typename Value>
CLI::Option* AddChoice(CLI::App& app, const char* name, const char* type, Value& value,
                       const std::map<std::string, Value>& choices, const char* description) {
  const auto store = [&value, choices](const std::string& text) { value = choices.at(text); };
  const auto check = [choices, description](const std::string& text) {
    return choices.contains(text) ? "" : "\"" + text + "\" is not one of these. " + description;
  };
  return app.add_option_function<std::string>(name, store, description)
      ->type_name(type)
      ->check(check);
}

CLI::Option* AddPriority(CLI::App& app, Priority& priority) {
  return AddChoice(
      app, "--priority", "P", priority,
      {{"low", Priority::kLow}, {"normal", Priority::kNormal}, {"high", Priority::kHigh}},
      "The claim on a busy device: low, normal or high");
}

void AddFileFlags(CLI::App& app, ReadOptions& read) {
  const auto set_header = [&read](int64_t votes) { read.header = votes > 0; };
  for (CLI::Option* option : {
           AddList(app, "--columns", "A,B,C", read.columns,
                   "The coordinates: names, positions from 1, ranges such as 2-4, or all"),
           app.add_flag("--transpose", read.transpose, "Take each column as a point"),
           AddWhole(app, "--skip", "LINES", read.skip,
                    "Ignore this many lines at the top of a table"),
           app.add_flag_function("--header,!--no-header", set_header,
                                 "Whether a table's first line names its columns"),
           AddChoice(app, "--separator", "C", read.separator,
                     {{",", ','}, {";", ';'}, {"|", '|'}, {"tab", '\t'}, {"space", ' '}},
                     "Between cells: , ; | tab or space"),
           AddChoice(app, "--decimal", "C", read.decimal, {{".", '.'}, {",", ','}},
                     "The decimal mark: . or ,"),
       }) {
    option->group("Reading files");
  }
}

CLI::Option* AddLabelSeparator(CLI::App& app, Arguments& arguments, const char* description) {
  const auto single = [](const std::string& text) {
    return text.size() == 1 ? "" : "is not one ASCII character";
  };
  return AddText(app, "--label-separator", "C", arguments.label_separator, description)
      ->check(single);
}

void AddIdFlags(CLI::App& app, Arguments& arguments) {
  CLI::Option* labels = AddText(app, "--label-column", "C", arguments.label_column,
                                "The column of the points' labels");
  for (CLI::Option* option : {
           AddText(app, "--id-column", "C", arguments.id_column,
                   "The column of the points' ids: a name or a position"),
           AddChoice(app, "--id-type", "T", arguments.id_type,
                     {{"int64", IdType::kInt64}, {"string", IdType::kString}},
                     "int64 or string (default: int64 if every id is a plain integer)"),
           labels,
           AddLabelSeparator(app, arguments, "Between the labels of a cell that has several")
               ->needs(labels),
           AddList(app, "--pivot", "USER,ITEM,RATING", arguments.pivot,
                   "Read ratings: each user is a point, and each item an axis"),
       }) {
    option->group("Reading files");
  }
}

void AddFilterFlags(CLI::App& app, Arguments& arguments) {
  for (CLI::Option* option : {
           AddText(app, "--any-labels", "A,B", arguments.any_labels,
                   "Only points with at least one of these labels"),
           AddText(app, "--all-labels", "A,B", arguments.all_labels,
                   "Only points with all of these"),
           AddText(app, "--no-labels", "A,B", arguments.no_labels,
                   "Only points with none of these"),
           AddText(app, "--allow", "IDS", arguments.allow,
                   "Only points with these ids, which need not exist"),
           AddText(app, "--deny", "IDS", arguments.deny, "No points with these ids"),
       }) {
    option->group("Filters");
  }
}

void AddRequestId(CLI::App& app, Arguments& arguments) {
  AddText(app, "--request-id", "ID", arguments.request_id,
          "Do nothing if the set has had this request already");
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
  AddIdFlags(app, arguments);
}

void AddLoad(CLI::App& root, Arguments& arguments) {
  CLI::App& app = AddCommand(root, arguments, Command::kLoad, "load", "Load files as a set");
  AddText(app, "SET", "", arguments.set, "The name of the set")->required();
  app.add_option("FILE", arguments.files,
                 ".npy, .fvecs, .bvecs, .ivecs, PLY, LAS, LAZ, a table, or -")
      ->type_name("")
      ->required();
  app.add_flag("--append", arguments.append, "Add to the set if it exists, overwriting equal ids")
      ->excludes(app.add_flag("--replace", arguments.replace, "Replace the points if it exists"));
  app.add_flag("--ephemeral", arguments.ephemeral, "Keep the set in the server's memory only");
  AddText(app, "--labels", "A,B", arguments.labels, "Give every point these labels");
  AddRequestId(app, arguments);
  AddSpaceFlags(app, arguments, "Metrics to index for; the first is the default (euclidean)",
                "How to keep the values; float32 rounds them (default: without loss)");
  app.footer(
      "Examples:\n"
      "  vernier load airports airports.csv --metric haversine\n"
      "  vernier load towns new.csv --append --id-column zip --label-column state");
}

CLI::App& AddQuery(CLI::App& root, Arguments& arguments, Command command, const char* name,
                   const char* description) {
  CLI::App& app = AddCommand(root, arguments, command, name, description);
  AddText(app, "SET", "", arguments.set, "The points: a set's name, or a file")->required();
  AddText(app, "QUERIES", "", arguments.queries, "A file, - or @set (default: the points)");
  AddText(app, "-o,--output", "FILE", arguments.output, "Write here: an array if .npy, else CSV");
  AddText(app, "--ids", "IDS", arguments.ids, "Only these points of SET: 4,8,15 or a file");
  AddText(app, "--query-ids", "IDS", arguments.query_ids, "Only these points of a set as queries");
  AddPriority(app, arguments.priority);
  if (command != Command::kMatrix) {
    app.add_flag("--exclude-self", arguments.exclude_self, "Leave out each query's own id");
    AddText(app, "--deny-per-query", "FILE", arguments.deny_per_query,
            "A line for each query, with the ids to leave out for it")
        ->group("Filters");
  }
  AddFilterFlags(app, arguments);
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
  AddWhole(app, "-k", "K", arguments.k, "How many for each query")->required();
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
      AddWhole(app, "--limit", "N", arguments.limit, "Only the nearest N of each, and their total");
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
      AddWhole(app, "-k", "K", arguments.nearest, "Only each query's K nearest points");
  AddText(app, "--radii", "RADII", arguments.radii, "To count the pairs within: 1,2.5,4 or a file")
      ->excludes(per_query)
      ->excludes(k);
  app.footer(
      "Examples:\n"
      "  vernier reduce stars galaxies.npy --op sum\n"
      "  vernier reduce cloud --op mean --per-query -k 8 --exclude-self\n"
      "  vernier reduce cloud --op count --radii 0.1,0.2,0.4 --exclude-self");
}

void AddCustomLoad(CLI::App& app, Arguments& arguments, CLI::Option* scenario) {
  bench::Options& bench = arguments.bench;
  CLI::Option* set =
      AddText(app, "--set", "SET", arguments.set, "Query this set, and write nothing");
  CLI::Option* sweep = app.add_flag("--sweep", bench.sweep, "Find the highest rate within --p99");
  for (CLI::Option* option : {
           set,
           AddWhole(app, "--points", "N", bench.points, "Instead, make a set of this many (100000)")
               ->check(Within(1, 2e9))
               ->excludes(set),
           AddWhole(app, "--dimension", "D", bench.dimension, "And of this dimension (128)")
               ->check(Within(1, 1 << 22))
               ->excludes(set),
           AddText(app, "--queries", "FILE", arguments.queries,
                   "Take queries from here (default: random)"),
           AddList(app, "--metric", "M", arguments.metrics, "As in a query"),
           AddList(app, "--mix", "KIND:W,...", bench.mix,
                   "Of knn, radius, count, mean and sum, with weights (knn)"),
           AddWhole(app, "-k", "K", bench.k, "Of knn and mean (10)"),
           AddText(app, "-r,--radius", "R", arguments.radius,
                   "Of radius and count (default: one that finds about K)"),
           AddWhole(app, "--batch", "N", bench.batch, "Queries in each call (1)")
               ->check(Within(1, 1e8)),
           AddPriority(app, arguments.priority),
           AddChoice(app, "--via", "HOW", bench.via,
                     {{"calls", bench::Via::kCalls},
                      {"pipeline", bench::Via::kPipeline},
                      {"blocking", bench::Via::kBlocking}},
                     "Send as asynchronous calls, on a pipeline, or blocking (calls)"),
           AddWhole(app, "--concurrency", "N,...", bench.concurrencies,
                    "Closed loops with this many calls open (1,8,64)")
               ->delimiter(',')
               ->check(Within(1, 32768))
               ->excludes(sweep),
           app.add_option("--rate", bench.rates, "Open loops with this many calls a second")
               ->type_name("R,...")
               ->delimiter(',')
               ->check(Within(1e-3, 1e8))
               ->excludes(sweep),
           sweep,
       }) {
    option->group("A custom load")->excludes(scenario);
  }
  AddFileFlags(app, arguments.read);
}

void AddBench(CLI::App& root, Arguments& arguments) {
  CLI::App& app =
      AddCommand(root, arguments, Command::kBench, "bench", "Measure a server under load");
  bench::Options& bench = arguments.bench;
  CLI::Option* scenario =
      AddText(app, "--scenario", "REGEX", bench.scenario, "Run the named measurements that match");
  AddWhole(app, "--shrink", "N", bench.shrink, "Divide their sizes by this")
      ->check(Within(1, 1e9))
      ->needs(scenario);
  const auto add_real = [&app](const char* name, const char* type, auto& value, double least,
                               const char* description) {
    app.add_option(name, value, description)->type_name(type)->check(Within(least, 86400));
  };
  add_real("--duration", "SECONDS", bench.duration, 1e-3, "How long to measure each step");
  add_real("--warmup", "SECONDS", bench.warmup, 0, "How long to run before that (a fifth as long)");
  add_real("--p99", "MS", bench.p99_limit_ms, 1e-3, "The limit of a sweep (10)");
  AddWhole(app, "--connections", "N", bench.connections, "The most that a client makes (8)")
      ->check(Within(1, 256));
  AddWhole(app, "--pipelines", "N", bench.pipelines, "Pipeline streams, where they are used (8)")
      ->check(Within(1, 256));
  AddWhole(app, "--check", "N", bench.checks, "Answers to check against a brute force (8)")
      ->check(Within(0, 1e6));
  AddWhole(app, "--seed", "N", bench.seed, "Of the points and the arrivals (default: random)")
      ->check(Within(0, 0x1p63));
  AddText(app, "--json", "FILE", arguments.json,
          "Write every figure here, or to - instead of the table");
  AddText(app, "--plot", "FILE", arguments.plot, "Draw latency against throughput here, as SVG");
  AddCustomLoad(app, arguments, scenario);
  app.footer(
      "Examples:\n"
      "  vernier bench\n"
      "  vernier bench --set words --queries asked.npy --via pipeline --sweep --plot words.svg\n"
      "  vernier bench --scenario 'rpc/.*' --json rpc.json");
}

CLI::App& AddPointCommand(CLI::App& root, Arguments& arguments, Command command, const char* name,
                          const char* description) {
  CLI::App& app = AddCommand(root, arguments, command, name, description);
  AddText(app, "SET", "", arguments.set, "The name of the set")->required();
  app.add_option("ID", arguments.id_words, "The points, one a word")
      ->type_name("")
      ->excludes(AddText(app, "--ids", "IDS", arguments.ids, "Instead: 4,8,15 or a file"));
  return app;
}

void AddPointCommands(CLI::App& root, Arguments& arguments) {
  CLI::App& get = AddPointCommand(root, arguments, Command::kGet, "get",
                                  "Print points of a set, or all of them");
  AddText(get, "-o,--output", "FILE", arguments.output, "Write here: the values if .npy, else CSV");
  AddLabelSeparator(get, arguments, "Between a point's labels (|)")
      ->needs(get.add_flag("--with-labels", arguments.with_labels, "Add a column of labels"));
  AddFilterFlags(get, arguments);
  get.footer("Prints id,x1,x2,... Example:\n  vernier get towns 00501 10001 --with-labels");

  CLI::App& remove =
      AddPointCommand(root, arguments, Command::kRemove, "remove", "Delete points of a set");
  AddRequestId(remove, arguments);
  remove.footer("Example:\n  vernier remove towns 00501 10001");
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
  app.add_flag("--verbatim", arguments.verbatim,
               "Put no ' before text that a spreadsheet would run as a formula");

  AddLoad(app, arguments);
  AddKnn(app, arguments);
  AddRadius(app, arguments);
  AddMatrix(app, arguments);
  AddReduce(app, arguments);
  AddPointCommands(app, arguments);
  AddSetCommands(app, arguments);
  AddBench(app, arguments);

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
