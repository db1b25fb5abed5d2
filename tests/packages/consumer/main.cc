bool Ask(const char* address, const char* path);

int main(int argc, char** argv) { return argc == 3 && Ask(argv[1], argv[2]) ? 0 : 1; }
