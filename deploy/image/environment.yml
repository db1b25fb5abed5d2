# The libraries of the image. It faces a network, so it takes a current gRPC and not a distribution's.
# The other C++ libraries come from the same channel, because they must agree with that gRPC's.
channels: [conda-forge]
dependencies:
  - libgrpc=1.83.1
  - libprotobuf=7.35.1
  - libabseil=20260526.0
  - openssl=3.6  # Each build takes the latest patch.
  - zlib=1.3
  - prometheus-cpp=1.3.0
  - libevent=2.1.12
  - spdlog=1.17.0
  - cli11=2.7.2
  - tbb-devel=2023.1.0
  - libhwy=1.4.0
  - xxhash=0.8.3
  - laszip=3.4.3
  # For running the tests against these.
  - gtest=1.17.0
  - gmock=1.17.0
  - benchmark=1.9.5
