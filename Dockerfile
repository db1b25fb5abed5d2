# The server and the CLI. docs/operations.md describes the image and its arguments.

ARG BUILD_IMAGE=nvidia/cuda:13.0.2-devel-ubuntu24.04
ARG RUNTIME_IMAGE=nvidia/cuda:13.0.2-base-ubuntu24.04
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2.9.0

FROM ${MICROMAMBA_IMAGE} AS micromamba

FROM ${BUILD_IMAGE} AS build
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      ca-certificates ccache cmake g++-12 grpc-proto jq ninja-build pkgconf \
 && rm -rf /var/lib/apt/lists/*
COPY --from=micromamba /bin/micromamba /usr/local/bin/
COPY deploy/image/environment.yml /tmp/
RUN micromamba create --yes --quiet --prefix /opt/grpc --file /tmp/environment.yml

WORKDIR /src/vernier
COPY . .
# As CMake writes them, such as "90a-real". By default, every GPU from the T4 on.
ARG CUDA_ARCHITECTURES=
# The libraries need the environment's libstdc++, which is newer than the compiler's.
RUN --mount=type=cache,target=/root/.cache/ccache \
    CC=gcc-12 CXX=g++-12 CUDAHOSTCXX=g++-12 LDFLAGS="-L/opt/grpc/lib -Wl,-rpath,/opt/grpc/lib" \
    cmake --preset release -B build -DVERNIER_TESTS=OFF -DCMAKE_PREFIX_PATH=/opt/grpc \
      ${CUDA_ARCHITECTURES:+"-DCMAKE_CUDA_ARCHITECTURES=$CUDA_ARCHITECTURES"} \
 && cmake --build build --parallel "$(scripts/jobs.sh)" --target vernier vernier-server \
 && cmake --install build --component programs --prefix /image/usr/local --strip \
 && deploy/image/bundle.sh /opt/grpc /image /image/usr/local/bin/*

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title=Vernier \
      org.opencontainers.image.description="Exact k-nearest, radius and distance-matrix queries over gRPC"
# A new volume takes its owner from the folder. Group 0 is for platforms that choose the user.
RUN install --directory --owner 65532 --group 0 --mode 0770 /var/lib/vernier
COPY --from=build /image/ /

# The CUDA runtime is linked in, so all that a GPU needs is the host's driver.
ENV NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    CUDA_CACHE_PATH=/tmp/cuda \
    XDG_DATA_HOME=/var/lib \
    VERNIER_LISTEN=0.0.0.0:7450 \
    VERNIER_HTTP_LISTEN=0.0.0.0:7451
USER 65532:65532
VOLUME /var/lib/vernier
EXPOSE 7450 7451
ENTRYPOINT ["vernier-server"]
CMD []
