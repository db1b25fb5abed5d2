// What can be typed. All of it stores into `arguments`, which must outlive it.
#pragma once

#include <string>
#include <vector>

#include "client/cli/arguments.h"
#include "client/cli/syntax/flag.h"

namespace vernier::cli {

// In the order of the help.
std::vector<CommandSyntax> AllCommands(Arguments& arguments);

// The flags of every command, which may also stand before its name.
FlagGroup CommonFlags(Arguments& arguments);

// The rest are the parts of those two.

std::vector<CommandSyntax> SetCommands(Arguments& arguments);
std::vector<CommandSyntax> QueryCommands(Arguments& arguments);
CommandSyntax BenchCommand(Arguments& arguments);

std::vector<Flag> Concatenate(std::vector<Flag> first, const std::vector<Flag>& second);

Flag JsonFlag(Arguments& arguments);
Flag MetricFlag(Arguments& arguments, const std::string& purpose);
Flag PriorityFlag(Arguments& arguments);
Flag TypeFlag(Arguments& arguments, const char* help);

std::vector<Flag> FormatFlags(Arguments& arguments);
std::vector<Flag> ParameterFlags(Arguments& arguments);  // Of a metric and its space.
std::vector<Flag> FileFlags(Arguments& arguments);
std::vector<Flag> IdFlags(Arguments& arguments);
std::vector<Flag> FilterFlags(Arguments& arguments);

// -o, and the formats.
FlagGroup OutputFlags(Arguments& arguments);

}  // namespace vernier::cli
