"""Runs the `vernier` command as a user would, and reads its CSV."""

import csv
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Hits = list[tuple[int, float]]  # One query's (id, distance) pairs, in the order reported.

SET = "interop"


@dataclass(frozen=True)
class Vernier:
    """Each call works on the set that was loaded last."""

    program: Path
    address: str
    scratch: Path

    def load(self, file: Path, *flags: str) -> None:
        self._run("load", SET, str(file), *flags)

    def drop(self) -> None:
        self._run("drop", SET)

    def neighbors(self, command: str, queries: Points | None, *flags: str) -> dict[int, Hits]:
        """Runs `knn` or `radius`. With no queries, joins the set with itself."""
        found: dict[int, Hits] = {}
        for row in self._query(command, queries, *flags):
            found.setdefault(int(row["query"]), []).append((int(row["id"]), float(row["distance"])))
        return found

    def counts(self, queries: Points, radius: float) -> list[int]:
        rows = self._query("radius", queries, "-r", repr(radius), "--count")
        return [int(row["count"]) for row in rows]

    def _query(self, command: str, queries: Points | None, *flags: str) -> list[dict[str, str]]:
        sides = [SET]
        if queries is not None:
            sides.append(str(self.scratch / "queries.npy"))
            np.save(sides[-1], queries)
        return list(csv.DictReader(self._run(command, *sides, *flags).splitlines()))

    def _run(self, *arguments: str) -> str:
        command = [str(self.program), "--server", self.address, *arguments]
        return subprocess.check_output(command, text=True, timeout=120)
