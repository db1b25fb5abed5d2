"""Uploads a point cloud, and prints "probe id distance" for each point within a radius of a probe.

The files have a row of numbers on each line. ../README.md shows how to generate vernier.v1.
"""

import argparse
import contextlib
import sys
from collections.abc import Iterator

import grpc
import numpy as np
from numpy.typing import NDArray
from vernier.v1.points_pb2 import DATA_TYPE_FLOAT64, Points
from vernier.v1.queries_pb2 import RadiusRequest, Side
from vernier.v1.service_pb2_grpc import VernierServiceStub
from vernier.v1.sets_pb2 import CreateSetRequest, DeleteSetRequest, Schema, WritePointsRequest

SET = "example-cloud"
MESSAGE_BYTES = 1 << 20  # The server takes up to 64 MiB in a message.

Rows = NDArray[np.float64]


def pack(rows: Rows) -> Points:
    raw = rows.astype("<f8").tobytes()
    return Points(dimension=rows.shape[1], raw=raw, raw_type=DATA_TYPE_FLOAT64)


def upload(cloud: Rows) -> Iterator[WritePointsRequest]:
    """One atomic write, of any size. Row i gets the id i."""
    yield WritePointsRequest(header=WritePointsRequest.Header(set=SET))
    for rows in np.array_split(cloud, 1 + cloud.nbytes // MESSAGE_BYTES):
        yield WritePointsRequest(points=pack(rows))
    yield WritePointsRequest(commit=WritePointsRequest.Commit(row_count=len(cloud)))


def nearby(vernier: VernierServiceStub, cloud: Rows, probes: Rows, radius: float) -> None:
    with contextlib.suppress(grpc.RpcError):  # An earlier run may have left it.
        vernier.DeleteSet(DeleteSetRequest(name=SET))
    schema = Schema(dimension=cloud.shape[1], ephemeral=True)
    vernier.CreateSet(CreateSetRequest(name=SET, schema=schema))
    vernier.WritePoints(upload(cloud))

    request = RadiusRequest(data=Side(set=SET), queries=Side(points=pack(probes)), radius=radius)
    for reply in vernier.Radius(request):
        # A message has the lists of consecutive probes, end to end. One may go on in the next.
        lists = reply.lists
        owners = np.repeat(lists.first_query + np.arange(len(lists.sizes)), lists.sizes)
        for probe, point, distance in zip(owners, lists.ids, lists.distances, strict=True):
            print(probe, point, distance)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("address", "cloud", "probes"):
        parser.add_argument(name)
    parser.add_argument("radius", type=float)
    arguments = parser.parse_args()

    cloud, probes = (np.loadtxt(path, ndmin=2) for path in (arguments.cloud, arguments.probes))
    with grpc.insecure_channel(arguments.address) as channel:
        try:
            nearby(VernierServiceStub(channel), cloud, probes, arguments.radius)
        except grpc.RpcError as error:
            sys.exit(error.details())


if __name__ == "__main__":
    main()
