# make        builds into build/bin
# make test   installs missing packages, builds, runs the tests
# make demo   installs missing packages, builds, starts a server, loads points, queries, stops

PRESET ?= default
BUILD ?= build
JOBS ?= $(shell scripts/jobs.sh)

.PHONY: all test demo configure packages clean
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) --parallel $(JOBS)

test: packages all
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

demo: packages configure
	cmake --build $(BUILD) --parallel $(JOBS) --target vernier vernier-server
	@scripts/demo.sh $(BUILD)/bin

configure:
	@cmake --preset $(PRESET) -B $(BUILD) $(CMAKE_FLAGS) || { \
	  echo 'If something is missing, `make packages` installs it on Debian and Ubuntu.' >&2; false; }

packages:
	@scripts/install-packages.sh

clean:
	rm -rf $(BUILD)
