# make           builds into build/bin
# make test      installs missing packages, builds, runs the tests
# make demo      installs missing packages, builds, starts a server, loads points, queries, stops
# make install   builds, and installs under PREFIX
# make dist      builds the .deb files and a tarball into build/dist

PRESET ?= default
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell scripts/jobs.sh)

.PHONY: all test demo install dist installable configure packages clean
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) --parallel $(JOBS)

test: packages all
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

demo: packages configure
	cmake --build $(BUILD) --parallel $(JOBS) --target vernier vernier-server
	@scripts/demo.sh $(BUILD)/bin

install: installable
	cmake --install $(BUILD) --prefix "$(PREFIX)"

dist: installable
	cpack --config $(BUILD)/CPackConfig.cmake

installable: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target vernier_installable

configure:
	@cmake --preset $(PRESET) -B $(BUILD) $(CMAKE_FLAGS) || { \
	  echo 'If something is missing, `make packages` installs it on Debian and Ubuntu.' >&2; false; }

packages:
	@scripts/install-packages.sh

clean:
	rm -rf $(BUILD)
