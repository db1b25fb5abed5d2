// The flags of knn, radius, matrix and reduce.
#include <vector>

#include "client/cli/syntax/syntax.h"

namespace vernier::cli {
namespace {

// What every query takes, around the command's `own`.
std::vector<FlagGroup> QueryFlags(Arguments& arguments, Command command,
                                  const std::vector<Flag>& own) {
  std::vector<Flag> first = Concatenate(
      {{"SET", OrSet(OrFile(Text("", arguments.set))), "The points: a set's name, or a file",
        /*required=*/true},
       {"QUERIES", OrSet(OrFile(Text("", arguments.queries))),
        "A file, - or @set (default: the points)"}},
      own);
  std::vector<Flag> filters = Concatenate(
      {{"--ids", OrFile(Text("IDS", arguments.ids)), "Only these points of SET: 4,8,15 or a file"},
       {"--query-ids", OrFile(Text("IDS", arguments.query_ids)),
        "Only these points of a set as queries"}},
      FilterFlags(arguments));
  if (command != Command::kMatrix) {
    first.push_back(
        {"--exclude-self", Switch(arguments.exclude_self), "Leave out each query's own id"});
    first.push_back(TypeFlag(arguments, "float32 rounds the files' values, as in load"));
    filters.push_back({"--deny-per-query", OrFile(Text("FILE", arguments.deny_per_query)),
                       "A line for each query, with the ids to leave out for it"});
  }
  first.push_back(PriorityFlag(arguments));
  std::vector<Flag> files = Concatenate(FileFlags(arguments), IdFlags(arguments));
  files.push_back(
      {"--query-columns", List("A,B,C", arguments.query_columns), "--columns for QUERIES alone"});
  const Flag metric = MetricFlag(arguments, "The set's first, or else");
  return {{"Arguments", first},
          OutputFlags(arguments),
          {"Distance", Concatenate({metric}, ParameterFlags(arguments))},
          {"Filters", filters},
          {"Reading files", files}};
}

CommandSyntax KnnCommand(Arguments& arguments) {
  const std::vector<Flag> own = {
      {"-k", Whole("K", arguments.k), "How many for each query", /*required=*/true},
      {"--max-distance", Text("D", arguments.max_distance), "Leave out those farther than this"}};
  return {.command = Command::kKnn,
          .name = "knn",
          .summary = "Find the k nearest points",
          .groups = QueryFlags(arguments, Command::kKnn, own),
          .details = "The columns are query,id,distance.",
          .examples = {"vernier knn airports towns.csv -k 3",
                       "echo 40.7,-74.0 | vernier knn airports - -k 3 --json",
                       "vernier knn cloud.xyz -k 8 --exclude-self -o neighbours.npy"}};
}

CommandSyntax RadiusCommand(Arguments& arguments) {
  const std::vector<Flag> own = {
      {"-r,--radius", Text("R", arguments.radius), "Inclusive, in the metric's units"},
      {.names = "--radii",
       .value = OrFile(Text("RADII", arguments.radii)),
       .help = "Instead, one for each query: 1,2.5,4 or a file",
       .excludes = {"-r"}},
      {"--limit", Whole("N", arguments.limit), "Only the nearest N of each, and their total"},
      {"--no-distances", Switch(arguments.no_distances), "Print query,id"},
      {.names = "--count",
       .value = Switch(arguments.count),
       .help = "Print query,count",
       .excludes = {"--limit", "--no-distances"}},
      {.names = "--union",
       .value = Switch(arguments.any_query),
       .help = "Print the id of each point near any query",
       .excludes = {"--limit", "--no-distances", "--count"}}};
  return {.command = Command::kRadius,
          .name = "radius",
          .summary = "Find the points within a distance",
          .groups = QueryFlags(arguments, Command::kRadius, own),
          .details = "The columns are query,id,distance.",
          .examples = {"vernier radius airports towns.csv -r 50000",
                       "vernier radius cloud -r 0.5 --count --exclude-self"}};
}

CommandSyntax MatrixCommand(Arguments& arguments) {
  const std::vector<Flag> own = {
      {"--paired", Switch(arguments.paired), "Only from query i to point i: one column"},
      {"--similarity", Switch(arguments.similarity), "Print 1/(1+d) instead of each distance d"},
      TypeFlag(arguments, "The type of the entries: float32 or float64")};
  return {.command = Command::kMatrix,
          .name = "matrix",
          .summary = "Measure from each query to every point",
          .groups = QueryFlags(arguments, Command::kMatrix, own),
          .details = "There is a row for each query and a column for each point, and no header.",
          .examples = {"vernier matrix films --metric cosine --similarity -o similar.npy",
                       "vernier matrix before.csv after.csv --paired"}};
}

CommandSyntax ReduceCommand(Arguments& arguments) {
  const std::vector<Flag> own = {
      {"--op", OneOf("OP", {"sum", "mean", "min", "max", "count"}, arguments.op),
       "sum, mean, min or max of the distances, or count", /*required=*/true},
      {"--per-query", Switch(arguments.per_query), "One for each query, not one in total"},
      {"-k", Whole("K", arguments.nearest), "Only each query's K nearest points"},
      {.names = "--radii",
       .value = OrFile(Text("RADII", arguments.radii)),
       .help = "To count the pairs within: 1,2.5,4 or a file",
       .excludes = {"--per-query", "-k"}}};
  return {.command = Command::kReduce,
          .name = "reduce",
          .summary = "Sum, average or count distances, or find their extremes",
          .groups = QueryFlags(arguments, Command::kReduce, own),
          .details = "It works on ordered pairs of a query and a point.",
          .examples = {"vernier reduce stars galaxies.npy --op sum",
                       "vernier reduce cloud --op mean --per-query -k 8 --exclude-self",
                       "vernier reduce cloud --op count --radii 0.1,0.2,0.4 --exclude-self"}};
}

}  // namespace

std::vector<CommandSyntax> QueryCommands(Arguments& arguments) {
  return {KnnCommand(arguments), RadiusCommand(arguments), MatrixCommand(arguments),
          ReduceCommand(arguments)};
}

}  // namespace vernier::cli
