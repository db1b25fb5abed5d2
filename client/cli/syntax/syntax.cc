// The flags that several commands share.
#include "client/cli/syntax/syntax.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "client/client.h"
#include "client/metric.h"

namespace vernier::cli {

std::vector<CommandSyntax> AllCommands(Arguments& arguments) {
  std::vector<CommandSyntax> commands = SetCommands(arguments);
  const std::vector<CommandSyntax> queries = QueryCommands(arguments);
  commands.insert(commands.begin() + 1, queries.begin(), queries.end());  // After load.
  commands.push_back(BenchCommand(arguments));
  for (CommandSyntax& command : commands) command.groups.push_back(CommonFlags(arguments));

  const Flag shell = {"SHELL", OneOf("", {"bash", "zsh", "fish"}, arguments.shell),
                      "bash, zsh or fish", /*required=*/true};
  commands.push_back(
      {.command = Command::kCompletion,
       .name = "completion",
       .summary = "Print a script that lets a shell complete these commands",
       .groups = {{"Arguments", {shell}}},
       .examples = {"source <(vernier completion bash)", "source <(vernier completion zsh)",
                    "vernier completion fish | source"}});
  return commands;
}

FlagGroup CommonFlags(Arguments& arguments) {
  SecurityOptions& to = arguments.client.security;
  return {"Every command",
          {{.names = "--server",
            .value = List("ADDR,...", arguments.servers),
            .help = absl::StrFormat(
                "The server, as host:port or unix:path; or a writer and its replicas (default: %s)",
                std::string(kDefaultAddress)),
            .variable = "VERNIER_SERVER"},
           {.names = "--readers",
            .value = List("ADDR,...", arguments.client.readers),
            .help = "Replicas to send queries to, while writes go to --server",
            .variable = "VERNIER_READERS"},
           {.names = "--stale-reads",
            .value = Switch(arguments.client.stale_reads),
            .help = "Take a replica's answer even if it lacks the latest writes",
            .variable = "VERNIER_STALE_READS"},
           {.names = "--tls",
            .value = Switch(to.tls),
            .help = "Use TLS, which --ca-file, --cert-file and --server-name also imply",
            .variable = "VERNIER_TLS"},
           {.names = "--ca-file",
            .value = OrFile(Text("FILE", to.ca_file)),
            .help = "Trust these certificates instead of the system's",
            .variable = "VERNIER_CA_FILE"},
           {.names = "--cert-file",
            .value = OrFile(Text("FILE", to.cert_file)),
            .help = "The certificate to show a server that asks for one",
            .needs = {"--key-file"},
            .variable = "VERNIER_CERT_FILE"},
           {.names = "--key-file",
            .value = OrFile(Text("FILE", to.key_file)),
            .help = "Its private key",
            .needs = {"--cert-file"},
            .variable = "VERNIER_KEY_FILE"},
           {.names = "--server-name",
            .value = Text("NAME", to.server_name),
            .help = "The name in the server's certificate, if that is not its address",
            .variable = "VERNIER_SERVER_NAME"},
           {.names = "--token-file",
            .value = OrFile(Text("FILE", to.token_file)),
            .help = "Send the token in this file with each call",
            .variable = "VERNIER_TOKEN_FILE"},
           {.names = "--allow-cleartext-token",
            .value = Switch(to.allow_cleartext_token),
            .help = "Send it to another machine even without TLS",
            .variable = "VERNIER_ALLOW_CLEARTEXT_TOKEN"},
           {"--timeout", Real("SECONDS", arguments.timeout_seconds, 1e-6, 1e9),
            "Give up on a call that takes longer"},
           {"--verbatim", Switch([&arguments] { arguments.text_style = TextStyle::kVerbatim; }),
            "Put no ' before text that a spreadsheet would run, and take none off ids"},
           {"-q,--quiet", Switch(arguments.quiet), "Print only results and errors"}}};
}

std::vector<Flag> Concatenate(std::vector<Flag> first, const std::vector<Flag>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Flag JsonFlag(Arguments& arguments) {
  return {"--json", Switch(arguments.json), "Print the result as JSON"};
}

Flag MetricFlag(Arguments& arguments, const std::string& purpose) {
  Value names = List("M", arguments.metrics);
  for (int kind = 0; kind <= static_cast<int>(MetricKind::kMahalanobis); ++kind) {
    names.choices.push_back(NameOf(Metric{static_cast<MetricKind>(kind)}));
  }
  const std::string help = purpose + ": " + internal::Join(names.choices, ", ");
  return {"--metric", std::move(names), help};
}

Flag PriorityFlag(Arguments& arguments) {
  return {"--priority",
          OneOf("P", {"low", "normal", "high"}, arguments.priority,
                {Priority::kLow, Priority::kNormal, Priority::kHigh}),
          "The claim on a busy device: low, normal or high"};
}

Flag TypeFlag(Arguments& arguments, const char* help) {
  return {"--dtype", OneOf("T", {"float32", "float64"}, arguments.dtype), help};
}

std::vector<Flag> FormatFlags(Arguments& arguments) {
  return {JsonFlag(arguments),
          {.names = "--spreadsheet",
           .value = Switch([&arguments] { arguments.text_style = TextStyle::kSpreadsheet; }),
           .help = "Write CSV that keeps ids such as 00501 as text in a spreadsheet",
           .excludes = {"--json", "--verbatim"}}};
}

FlagGroup OutputFlags(Arguments& arguments) {
  return {"Output", Concatenate({{"-o,--output", OrFile(Text("FILE", arguments.output)),
                                  "Write here: .npy, .json, .jsonl, or else CSV"}},
                                FormatFlags(arguments))};
}

std::vector<Flag> ParameterFlags(Arguments& arguments) {
  return {{"-p", Text("P", arguments.p), "The exponent of minkowski, from 0.1 to inf"},
          {"--variances", OrFile(Text("V,V,V", arguments.variances)),
           "Of seuclidean: a list or a file (default: estimated from SET as it is loaded)"},
          {"--inverse-covariance", OrFile(Text("M", arguments.inverse_covariance)),
           "Of mahalanobis: a list, row after row, or a file (default: the same)"},
          {"--box", Text("L,L,L", arguments.box),
           "Periodic lengths: one for each axis (0: no wrap), or one for all"}};
}

std::vector<Flag> FileFlags(Arguments& arguments) {
  ReadOptions& read = arguments.read;
  return {
      {"--columns", List("A,B,C", read.columns),
       "The coordinates: names, positions from 1, ranges such as 2-4, or all"},
      {"--transpose", Switch(read.transpose), "Take each column as a point"},
      {"--skip", Whole("LINES", read.skip), "Ignore this many lines at the top of a table"},
      {"--header", Switch([&read] { read.header = true; }),
       "A table's first line names its columns"},
      {.names = "--no-header",
       .value = Switch([&read] { read.header = false; }),
       .help = "Its first line is a point",
       .excludes = {"--header"}},
      {"--separator",
       OneOf("C", {",", ";", "|", "::", "tab", "space"}, read.separator,
             {',', ';', '|', ':', '\t', ' '}),
       "Between cells: , ; | :: tab or space"},
      {"--decimal", OneOf("C", {".", ","}, read.decimal, {'.', ','}), "The decimal mark: . or ,"}};
}

std::vector<Flag> IdFlags(Arguments& arguments) {
  return {{"--id-column", Text("C", arguments.id_column),
           "The column of the points' ids: a name or a position"},
          {"--id-type",
           OneOf("T", {"int64", "string"}, arguments.id_type, {IdType::kInt64, IdType::kString}),
           "int64 or string (default: int64 if every id is a plain integer)"},
          {"--label-column", Text("C", arguments.label_column), "The column of the points' labels"},
          {.names = "--label-separator",
           .value = Character(arguments.label_separator),
           .help = "Between the labels of a cell that has several",
           .needs = {"--label-column"}},
          {"--pivot", List("USER,ITEM,RATING", arguments.pivot),
           "Read ratings: each user is a point, and each item an axis"}};
}

std::vector<Flag> FilterFlags(Arguments& arguments) {
  return {{"--any-labels", Text("A,B", arguments.any_labels),
           "Only points with at least one of these labels"},
          {"--all-labels", Text("A,B", arguments.all_labels), "Only points with all of these"},
          {"--no-labels", Text("A,B", arguments.no_labels), "Only points with none of these"},
          {"--allow", OrFile(Text("IDS", arguments.allow)),
           "Only points with these ids, which need not exist"},
          {"--deny", OrFile(Text("IDS", arguments.deny)), "No points with these ids"}};
}

}  // namespace vernier::cli
