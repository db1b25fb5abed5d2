"""Compares the examples in Python and Go with SciPy, and generates the API for Java."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from running import ROOT, require, run
from scipy.spatial.distance import cdist

EXAMPLES = ROOT / "client/examples"
DEBIAN_GO_LIBRARIES = Path("/usr/share/gocode")

Example = Callable[..., str]


def in_python(folder: Path) -> Example:
    pytest.importorskip("grpc_tools")
    run(ROOT / "scripts/stubs.sh", "python", folder)
    script = EXAMPLES / "python/nearby.py"
    return lambda *arguments: run(sys.executable, script, *arguments, PYTHONPATH=folder)


def in_go(folder: Path) -> Example:
    require("go", "protoc-gen-go", "protoc-gen-go-grpc")
    if not (DEBIAN_GO_LIBRARIES / "src/google.golang.org/grpc").exists():
        pytest.skip("golang-google-grpc-dev is not installed")
    run(ROOT / "scripts/stubs.sh", "go", folder)
    libraries = f"{folder}:{DEBIAN_GO_LIBRARIES}"
    run("go", "build", EXAMPLES / "go/nearby.go", cwd=folder, GO111MODULE="off", GOPATH=libraries)
    return lambda *arguments: run(folder / "nearby", *arguments)


@pytest.mark.parametrize("build", [in_python, in_go])
def test_nearby(build: Callable[[Path], Example], address: str, tmp_path: Path) -> None:
    # The upload takes several messages, and so does the second probe's list. The first's is empty.
    cloud = np.random.default_rng(1).normal(size=(90_000, 3))
    probes = np.array([[50, 0, 0], [0, 0, 0], [5, 0, 0]])
    radius = 2.5
    np.savetxt(tmp_path / "cloud.xyz", cloud)
    np.savetxt(tmp_path / "probes.xyz", probes)
    expected = [
        (probe, point, distances[point])
        for probe, distances in enumerate(cdist(probes, cloud))
        for point in np.argsort(distances, kind="stable")
        if distances[point] <= radius
    ]
    assert 16 * len(expected) > 1 << 20

    out = build(tmp_path)(address, tmp_path / "cloud.xyz", tmp_path / "probes.xyz", str(radius))
    np.testing.assert_allclose(np.loadtxt(out.splitlines()), expected, rtol=1e-12)


def test_each_message_is_a_java_class(tmp_path: Path) -> None:
    require("protoc")
    protos = ROOT / "proto"
    run("protoc", f"-I{protos}", f"--java_out={tmp_path}", *protos.glob("vernier/v1/*.proto"))
    assert "package vernier.v1;" in (tmp_path / "vernier/v1/RadiusRequest.java").read_text()
