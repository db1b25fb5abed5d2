#!/usr/bin/env python3
"""Times PyTorch on the scan/ benchmarks, and writes id<TAB>milliseconds.

A figure is the median wall time of one synchronised call after warm-up, in float32, with inputs
and outputs on the device. PyTorch expands the squared distance, so its answers are not exact.
"""

import argparse
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import torch

ROWS = 1_000_000
SQUARED_RADIUS = 160.0
QUERIES_AT_ONCE = 2048  # 8 GB of distances.
CALLS = 9
MIN_CALLS = 3
BUDGET_SECONDS = 0.5


@dataclass(frozen=True)
class Case:
    dim: int
    queries: int
    k: int | None  # None for a radius search.

    @property
    def id(self) -> str:
        form = "radius" if self.k is None else f"k{self.k}"
        return f"scan/d{self.dim}/m{self.queries}/{form}"


SHAPES = [(1, 10), (64, 10), (1024, 10), (10_000, 10), (10_000, 100)]
CASES = [
    *(Case(128, m, k) for m, k in [*SHAPES, (1024, 1000), (10_000, None)]),
    *(Case(768, m, k) for m, k in SHAPES),
]


@lru_cache(maxsize=1)
def indexed_points(rows: int, dim: int, device: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns points and their squared norms, which stand for an index and are not timed."""
    points = torch.randn(rows, dim, device=device)
    return points, points.square().sum(dim=1)


def search(
    points: torch.Tensor, norms: torch.Tensor, queries: torch.Tensor, k: int | None
) -> list[torch.Tensor]:
    """Returns the ids that each block of queries finds."""
    found = []
    for block in queries.split(QUERIES_AT_ONCE):
        # The squared distances, less each query's own squared norm.
        levels = torch.addmm(norms, block, points.T, alpha=-2)
        if k is None:
            ceilings = SQUARED_RADIUS - block.square().sum(dim=1, keepdim=True)
            found.append((levels <= ceilings).nonzero())
        else:
            found.append(levels.topk(k, largest=False).indices)
    return found


def median_ms(call: Callable[[], object], device: str) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        call()
        if device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start

    seconds()  # Warms up.
    times: list[float] = []
    while len(times) < MIN_CALLS or (len(times) < CALLS and sum(times) < BUDGET_SECONDS):
        times.append(seconds())
    return 1000 * statistics.median(times)


def measure(case: Case, rows: int, device: str) -> float:
    points, norms = indexed_points(rows, case.dim, device)
    queries = torch.randn(case.queries, case.dim, device=device)
    return median_ms(lambda: search(points, norms, queries, case.k), device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the ids")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--rows", type=int, default=ROWS, help="fewer points, for a trial")
    args = parser.parse_args()

    cases = [case for case in CASES if re.search(args.pattern, case.id)]
    if not cases:
        parser.error(f"no id matches {args.pattern}")
    torch.manual_seed(args.seed)
    torch.set_float32_matmul_precision("highest")
    print(f"PyTorch {torch.__version__}", file=sys.stderr)
    for case in cases:
        print(f"{case.id}\t{measure(case, args.rows, args.device):.4g}", flush=True)


if __name__ == "__main__":
    main()
