"""SciPy's and scikit-learn's trees, behind one interface."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from command import Points
from scipy.spatial import cKDTree
from sklearn.neighbors import BallTree

EARTH_RADIUS = 6_371_008.8


class Library(Protocol):
    # How far the library's own rounding may take a distance, besides 1e-12 of it.
    absolute_error: float

    def nearest(self, query: Points, k: int) -> dict[int, float]:
        """Returns the distance by id, nearest first."""

    def within(self, query: Points, radius: float) -> set[int]: ...


class KdTree:
    def __init__(self, points: Points, p: float, box: float | None = None) -> None:
        self.absolute_error = 1e-15 * (box or 0)
        self._p = p
        self._box = box
        self._tree = cKDTree(self._wrap(points), boxsize=box)

    def nearest(self, query: Points, k: int) -> dict[int, float]:
        distances, ids = self._tree.query(self._wrap(query), k=range(1, k + 1), p=self._p)
        return dict(zip(ids.tolist(), distances.tolist(), strict=True))

    def within(self, query: Points, radius: float) -> set[int]:
        return set(self._tree.query_ball_point(self._wrap(query), radius, p=self._p))

    def _wrap(self, points: Points) -> Points:
        """SciPy refuses points outside the box, and rounds as it wraps a query. This is exact."""
        return points if self._box is None else points % self._box


class HaversineTree:
    def __init__(self, points: Points) -> None:
        self.absolute_error = 1e-7
        self._tree = BallTree(np.radians(points), metric="haversine")

    def nearest(self, query: Points, k: int) -> dict[int, float]:
        [angles], [ids] = self._tree.query([np.radians(query)], k=k)
        return dict(zip(ids.tolist(), (angles * EARTH_RADIUS).tolist(), strict=True))

    def within(self, query: Points, radius: float) -> set[int]:
        [ids] = self._tree.query_radius([np.radians(query)], radius / EARTH_RADIUS)
        return set(ids.tolist())


@dataclass(frozen=True)
class Ball:
    """The ids within a radius. Rounding may put those on its surface on either side."""

    surely: set[int]
    maybe: set[int]

    @classmethod
    def around(cls, library: Library, query: Points, radius: float) -> "Ball":
        error = 1e-12 * radius + library.absolute_error
        surely = library.within(query, radius - error) if radius > error else set()
        return cls(surely, library.within(query, radius + error))
