"""On real files, Vernier finds what SciPy and scikit-learn find, up to ties."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from command import Hits, Points, Vernier
from libraries import Ball, HaversineTree, KdTree, Library

K = 16
QUERIES = 200

NORMS = {"cityblock": 1, "euclidean": 2, "minkowski:3": 3, "chebyshev": math.inf}
XYZ = ("X", "Y", "Z")
PLACE = ("latitude", "longitude")
HALO = "npy/halo_low_res.npy"


@dataclass(frozen=True)
class Case:
    file: str
    metric: str
    columns: tuple[str, ...] = ()
    box: float | None = None

    def __str__(self) -> str:
        return f"{Path(self.file).name}-{self.metric}{'-periodic' if self.box else ''}"

    def flags(self) -> list[str]:
        flags = ["--metric", self.metric]
        if self.columns:
            flags += ["--columns", ",".join(self.columns)]
        if self.box:
            flags += ["--box", repr(self.box)]
        return flags

    def read(self, data: Path) -> Points:
        path = data / self.file
        if path.suffix == ".npy":
            return np.load(path).astype(np.float64)
        if path.suffix == ".xyz":
            return np.loadtxt(path, usecols=range(3))
        with path.open(newline="") as table:
            rows = csv.DictReader(table)
            return np.array([[float(row[name]) for name in self.columns] for row in rows])

    def library(self, points: Points) -> Library:
        if self.metric == "haversine":
            return HaversineTree(points)
        return KdTree(points, NORMS[self.metric], self.box)


CASES = [
    *(
        Case(file, metric, columns)
        for file, columns in [
            ("lidar/autzen-bmx.csv", XYZ),
            ("lidar/autzen-point-format-3.csv", XYZ),
            ("lidar/points_agisoft.xyz", ()),
            ("lidar/sample_c.derived.xyz", ()),
            ("geo/us_zipcodes.csv", PLACE),
            (HALO, ()),
        ]
        for metric in NORMS
    ),
    # The halo is several boxes wide, so that many neighbours lie across a face.
    *(Case(HALO, metric, box=0.7) for metric in NORMS),
    Case("geo/us_zipcodes.csv", "haversine", PLACE),
    Case("geo/us_airports.csv", "haversine", PLACE),
]


def in_order(hits: Hits) -> Hits:
    return sorted(hits, key=lambda hit: (hit[1], hit[0]))


def kth_distance(library: Library, query: Points, k: int) -> float:
    return max(library.nearest(query, k).values())


@dataclass(frozen=True)
class Loaded:
    """A file that both Vernier and the library hold."""

    points: Points
    library: Library
    queries: Points
    radius: float

    def assert_agrees(self, query: Points, hits: Hits, radius: float) -> None:
        assert hits == in_order(hits)
        found = dict(hits)
        assert len(found) == len(hits)
        ball = Ball.around(self.library, query, radius)
        assert ball.surely <= found.keys() <= ball.maybe
        if found:
            distances = self.library.nearest(query, len(ball.maybe))
            expected = {point: distances[point] for point in found}
            assert found == pytest.approx(expected, rel=1e-12, abs=self.library.absolute_error)


@pytest.fixture(scope="module", params=CASES, ids=str)
def loaded(request: pytest.FixtureRequest, data: Path, vernier: Vernier) -> Iterator[Loaded]:
    case: Case = request.param
    points = case.read(data)
    library = case.library(points)

    # Half the queries are points of the set, and half lie between two of them.
    random = np.random.default_rng(0)
    queries = random.choice(points, QUERIES)
    queries[::2] += 0.01 * (random.choice(points, QUERIES // 2) - queries[::2])
    radius = float(np.median([kth_distance(library, query, K) for query in queries]))

    vernier.load(data / case.file, *case.flags())
    yield Loaded(points, library, queries, radius)
    vernier.drop()


def test_nearest(vernier: Vernier, loaded: Loaded) -> None:
    found = vernier.neighbors("knn", loaded.queries, "-k", str(K))
    for index, query in enumerate(loaded.queries):
        assert len(found[index]) == K
        loaded.assert_agrees(query, found[index], kth_distance(loaded.library, query, K))


def test_radius(vernier: Vernier, loaded: Loaded) -> None:
    found = vernier.neighbors("radius", loaded.queries, "-r", repr(loaded.radius))
    lists = [found.get(index, []) for index in range(QUERIES)]
    for query, hits in zip(loaded.queries, lists, strict=True):
        loaded.assert_agrees(query, hits, loaded.radius)
    assert vernier.counts(loaded.queries, loaded.radius) == [len(hits) for hits in lists]


def test_nearest_other_point(vernier: Vernier, loaded: Loaded) -> None:
    found = vernier.neighbors("knn", None, "-k", "1", "--exclude-self")
    assert len(found) == len(loaded.points)
    for index in range(0, len(loaded.points), 1 + len(loaded.points) // QUERIES):
        [other] = found[index]
        point = loaded.points[index]
        hits = in_order([(index, 0.0), other])
        loaded.assert_agrees(point, hits, kth_distance(loaded.library, point, 2))
