#!/usr/bin/env python3
"""Times Vernier, PyTorch and FlashLib on the scan/ or sweep/ benchmarks, and writes a table.

A figure is the median wall time in milliseconds of one synchronised call after warm-up, with inputs
and outputs on the device. Neither peer is exact: PyTorch expands the squared distance in float32,
and FlashLib runs on bfloat16 copies.
"""

import argparse
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import torch

TARGETS = r"^scan/d\d+/m\d+/(k\d+|radius)$"
SQUARED_RADIUS = 160.0
DISTANCES_AT_ONCE = 2_048_000_000  # 8 GB.
FLASHLIB_MOST_K = 100
MOST_CALLS = 51
BUDGET_SECONDS = 0.05


@dataclass(frozen=True)
class Case:
    dim: int
    rows: int
    queries: int
    k: int | None  # None for a radius search.

    @staticmethod
    def parse(name: str) -> "Case":
        sizes = {key: int(value) for key, value in re.findall(r"/([dnmk])(\d+)\b", name)}
        return Case(sizes["d"], sizes.get("n", 1_000_000), sizes["m"], sizes.get("k"))


@lru_cache(maxsize=1)
def indexed_points(rows: int, dim: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns points and their squared norms, which stand for an index and are not timed."""
    points = torch.randn(rows, dim, device="cuda")
    return points, torch.linalg.vector_norm(points, dim=1).square()


def pytorch(case: Case) -> Callable[[], object]:
    points, norms = indexed_points(case.rows, case.dim)
    queries = torch.randn(case.queries, case.dim, device="cuda")

    def search(block: torch.Tensor) -> torch.Tensor:
        # The squared distances, less each query's own squared norm.
        levels = torch.addmm(norms, block, points.T, alpha=-2)
        if case.k is None:
            return (levels <= SQUARED_RADIUS - block.square().sum(dim=1, keepdim=True)).nonzero()
        return levels.topk(case.k, largest=False).indices

    blocks = queries.split(DISTANCES_AT_ONCE // case.rows)
    return lambda: [search(block) for block in blocks]


def flashlib(case: Case) -> Callable[[], object] | None:
    from flashlib import flash_knn

    if case.k is None or case.k > FLASHLIB_MOST_K:
        return None
    points = indexed_points(case.rows, case.dim)[0].bfloat16()
    queries = torch.randn(case.queries, case.dim, device="cuda").bfloat16()
    return lambda: flash_knn(queries, points, case.k, backend="triton")


PEERS = {"pytorch": pytorch, "flashlib": flashlib}


def median_ms(call: Callable[[], object]) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    seconds()  # Warms up.
    times = [seconds()]
    while len(times) < MOST_CALLS and sum(times) < BUDGET_SECONDS:
        times.append(seconds())
    return 1000 * statistics.median(times)


def vernier(program: str, pattern: str) -> Iterator[list[str]]:
    """Runs to the end before it yields any [id, figure], so that the peers have the GPU alone."""
    run = subprocess.run([program, pattern], stdout=subprocess.PIPE, text=True, check=True)
    return (line.split("\t") for line in run.stdout.splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default=TARGETS, help="a regular expression for ids")
    parser.add_argument("--program", default="build/bin/vernier-benchmarks")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    args = parser.parse_args()

    torch.set_float32_matmul_precision("highest")
    print(f"PyTorch {torch.__version__}", file=sys.stderr)
    print("id", "vernier", *args.peers, sep="\t")
    for name, figure in vernier(args.program, args.pattern):
        calls = (PEERS[peer](Case.parse(name)) for peer in args.peers)
        figures = [f"{median_ms(call):.4g}" if call else "" for call in calls]
        print(name, f"{float(figure):.4g}", *figures, sep="\t", flush=True)


if __name__ == "__main__":
    main()
