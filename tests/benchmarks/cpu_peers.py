#!/usr/bin/env python3
"""Times the CPU backend, faiss-cpu and SciPy on the cpu/ benchmarks, and writes a table.

A figure is the median wall time in milliseconds of one call after warm-up. Everyone gets the cores
that this process may run on, so `taskset` chooses them. The peers draw their own points from the
distributions of cpu_workloads.cc. Vernier checks a sample of each of its answers, or this fails.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import faiss
import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

CORES = len(os.sched_getaffinity(0))
RANDOM = np.random.default_rng()
FEWEST_CALLS = 3
BUDGET_SECONDS = 0.1

Call = Callable[[], object]


@dataclass(frozen=True)
class Case:
    """What an id such as cpu/tree/nearest/n1000/d3/m10/k16 says."""

    family: str
    name: str
    rows: int
    dim: int
    queries: int
    k: int
    radius: float

    @staticmethod
    def parse(benchmark: str) -> "Case":
        _, family, name, *_ = benchmark.split("/")
        sizes = dict(re.findall(r"/([ndmkr])([\d.]+)\b", benchmark))
        rows, dim, queries, k = (int(sizes.get(key, 0)) for key in "ndmk")
        return Case(family, name, rows, dim, queries, k, float(sizes.get("r", 0)))


@lru_cache(maxsize=1)
def flat_index(rows: int, dim: int) -> Any:
    index = faiss.IndexFlatL2(dim)
    index.add(RANDOM.standard_normal((rows, dim), dtype=np.float32))
    return index


def flat(case: Case) -> Call | None:
    if case.name == "build":
        return None  # A flat index only copies its rows.
    index = flat_index(case.rows, case.dim)
    queries = RANDOM.standard_normal((case.queries, case.dim), dtype=np.float32)
    return lambda: index.search(queries, case.k)


def build_tree(points: NDArray[np.float64]) -> Any:
    """These options are its quickest to build, and suit uniform points."""
    return cKDTree(points, balanced_tree=False, compact_nodes=False)


@lru_cache(maxsize=1)
def built_tree(rows: int, dim: int) -> Any:
    return build_tree(RANDOM.random((rows, dim)))


def tree(case: Case) -> Call:
    index = built_tree(case.rows, case.dim)
    queries = RANDOM.random((case.queries, case.dim))
    if case.name == "build":
        return lambda: build_tree(index.data)
    if case.name == "nearest":
        return lambda: index.query(queries, case.k, workers=CORES)
    return lambda: index.query_ball_point(queries, case.radius, workers=CORES, return_sorted=False)


def matrix(case: Case) -> Call:
    """cdist has no threads but lets go of the interpreter, so each core takes some of the rows."""
    points: NDArray[Any] = RANDOM.random((case.rows + case.queries, case.dim))
    if case.name in ("hamming", "jaccard", "dice"):
        points = points < 0.5
    parameters: dict[str, dict[str, Any]] = {
        "minkowski": {"p": 3},
        "seuclidean": {"V": np.full(case.dim, 2.0)},
        "mahalanobis": {"VI": np.eye(case.dim) + 1},
    }
    options = parameters.get(case.name, {})
    blocks = np.array_split(points[case.rows :], CORES)
    # Like Vernier, it writes to memory that it has used before.
    outs = np.array_split(np.empty((case.queries, case.rows)), CORES)

    def measure(block: NDArray[Any], out: NDArray[np.float64]) -> NDArray[Any]:
        cdist(block, points[: case.rows], case.name, out=out, **options)
        return out.sum(axis=1) if case.family == "sums" else out

    pool = ThreadPoolExecutor(CORES)
    return lambda: list(pool.map(measure, blocks, outs))


PEERS: dict[str, tuple[str, Callable[[Case], Call | None]]] = {
    "flat": ("IndexFlatL2", flat),
    "tree": ("cKDTree", tree),
    "matrix": ("cdist", matrix),
    "sums": ("cdist", matrix),
}


def median_ms(call: Call) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        answer = call()
        elapsed = time.perf_counter() - start
        del answer  # Freeing it is not timed.
        return elapsed

    seconds()  # Warms up.
    times: list[float] = []
    while len(times) < FEWEST_CALLS or sum(times) < BUDGET_SECONDS:
        times.append(seconds())
    return 1000 * statistics.median(times)


def vernier(program: str, pattern: str) -> dict[str, float]:
    """Runs to the end first, so that the peers have the cores alone."""
    command = [program, "--backend", "cpu", f"^(?=cpu/).*(?:{pattern})"]
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return {name: float(figure) for name, figure in map(str.split, run.stdout.splitlines())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for ids")
    parser.add_argument("--program", default="build/bin/vernier-benchmarks")
    args = parser.parse_args()

    faiss.omp_set_num_threads(CORES)
    print(f"FAISS {faiss.__version__}, SciPy {scipy.__version__}, {CORES} cores", file=sys.stderr)
    figures = vernier(args.program, args.pattern)
    print("id", "vernier", "peer", "its time", "ratio", sep="\t")
    for name, ours in figures.items():
        case = Case.parse(name)
        peer, prepare = PEERS[case.family]
        columns = [name, f"{ours:.4g}"]
        if call := prepare(case):
            theirs = median_ms(call)
            columns += [peer, f"{theirs:.4g}", f"{theirs / ours:.1f}"]
        print(*columns, sep="\t", flush=True)


if __name__ == "__main__":
    main()
