#include "server/program.h"

int main(int argc, char** argv) { return vernier::server::RunProgram(argc, argv); }
