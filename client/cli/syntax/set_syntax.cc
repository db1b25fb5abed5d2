// The flags of the commands that make, show and change sets.
#include <vector>

#include "client/cli/syntax/syntax.h"

namespace vernier::cli {
namespace {

Flag SetOperand(Arguments& arguments) {
  return {"SET", OrSet(Text("", arguments.set)), "The name of the set", /*required=*/true};
}

Flag RequestId(Arguments& arguments) {
  return {"--request-id", Text("ID", arguments.request_id),
          "Do nothing if the set has had this request already"};
}

std::vector<Flag> SetAndIds(Arguments& arguments) {
  return {SetOperand(arguments),
          {"ID", List("", arguments.id_words), "The points, one a word"},
          {.names = "--ids",
           .value = OrFile(Text("IDS", arguments.ids)),
           .help = "Instead: 4,8,15 or a file",
           .excludes = {"ID"}}};
}

CommandSyntax LoadCommand(Arguments& arguments) {
  const std::vector<Flag> own = {
      SetOperand(arguments),
      {"FILE", OrFile(List("", arguments.files)),
       ".npy, .fvecs, .bvecs, .ivecs, PLY, LAS, LAZ, a table, a folder of them, or -",
       /*required=*/true},
      {"--append", Switch(arguments.append), "Add to the set if it exists, overwriting equal ids"},
      {.names = "--replace",
       .value = Switch(arguments.replace),
       .help = "Replace its points if it exists",
       .excludes = {"--append"}},
      {.names = "--id-from-name",
       .value = Switch(arguments.read.id_from_name),
       .help = "Each file is one point, whose id is its name without the extension",
       .excludes = {"--id-column", "--pivot"}},
      {"--labels", Text("A,B", arguments.labels), "Give every point these labels"},
      {"--ephemeral", Switch(arguments.ephemeral), "Keep the set in the server's memory only"},
      TypeFlag(arguments, "float64, or float32, which rounds (default: the files' own)"),
      RequestId(arguments),
      JsonFlag(arguments)};
  const Flag metric =
      MetricFlag(arguments, "One or several to index for, of which the first is the default");
  return {
      .command = Command::kLoad,
      .name = "load",
      .summary = "Load files as a set",
      .groups = {{"Arguments", own},
                 {"Distance", Concatenate({metric}, ParameterFlags(arguments))},
                 {"Reading files", Concatenate(FileFlags(arguments), IdFlags(arguments))}},
      .details = "It is one atomic write: a load that fails changes nothing.",
      .examples = {"vernier load cloud tile.las",
                   "vernier load airports airports.csv --metric haversine --id-column iata",
                   "vernier load films ratings.csv --pivot movieId,userId,rating --metric cosine",
                   "vernier load words embeddings/ --id-from-name --metric cosine"}};
}

CommandSyntax GetCommand(Arguments& arguments) {
  const std::vector<Flag> labels = {
      {"--with-labels", Switch(arguments.with_labels), "Add a column of labels"},
      {.names = "--label-separator",
       .value = Character(arguments.label_separator),
       .help = "Between a point's labels (default: |)",
       .needs = {"--with-labels"}}};
  return {.command = Command::kGet,
          .name = "get",
          .summary = "Print points of a set, or all of them",
          .groups = {{"Arguments", Concatenate(SetAndIds(arguments), labels)},
                     OutputFlags(arguments),
                     {"Filters", FilterFlags(arguments)}},
          .details = "The columns are id,x1,x2,... A .npy file has the values alone.",
          .examples = {"vernier get towns 00501 10001 --with-labels",
                       "vernier get words -o words.npy"}};
}

}  // namespace

std::vector<CommandSyntax> SetCommands(Arguments& arguments) {
  return {LoadCommand(arguments),
          GetCommand(arguments),
          {.command = Command::kRemove,
           .name = "remove",
           .summary = "Delete points of a set",
           .groups = {{"Arguments", Concatenate(SetAndIds(arguments),
                                                {RequestId(arguments), JsonFlag(arguments)})}},
           .examples =
               {"vernier remove towns 00501 10001",
                "vernier radius towns site.csv -r 5000 --union | vernier remove towns --ids -"}},
          {.command = Command::kList,
           .name = "list",
           .summary = "List the sets",
           .groups = {{"Output", FormatFlags(arguments)}},
           .examples = {"vernier list"}},
          {.command = Command::kDescribe,
           .name = "describe",
           .summary = "Describe a set",
           .groups = {{"Arguments", {SetOperand(arguments), JsonFlag(arguments)}}},
           .examples = {"vernier describe towns"}},
          {.command = Command::kDrop,
           .name = "drop",
           .summary = "Delete a set",
           .groups = {{"Arguments", {SetOperand(arguments)}}},
           .examples = {"vernier drop towns"}},
          {.command = Command::kStats,
           .name = "stats",
           .summary = "Show the server's device, and how busy it has been",
           .groups = {{"Output", {JsonFlag(arguments)}}},
           .examples = {"vernier stats"}}};
}

}  // namespace vernier::cli
