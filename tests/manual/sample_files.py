"""Small stand-ins for the reader's own files, under the names that the manual uses."""

import random
import struct
from pathlib import Path

TOWNS = """zip,name,state,latitude,longitude
00501,Holtsville,NY,40.92,-72.64
07030,Hoboken,NJ,40.74,-74.03
10001,New York,NY,40.75,-74.00
19103,Philadelphia,PA,39.95,-75.17
"""

TEXTS = {
    "towns.csv": TOWNS,
    "cities.csv": TOWNS,
    "new.csv": "zip,name,state,latitude,longitude\n02108,Boston,MA,42.36,-71.06\n",
    "airports.csv": "iata,latitude,longitude\nJFK,40.64,-73.78\nEWR,40.69,-74.17\n",
    "here.csv": "latitude,longitude\n40.7,-74.0\n",
    "site.csv": "latitude,longitude\n39.95,-75.16\n",
    "ratings.csv": "userId,movieId,rating\n1,10,4\n1,20,5\n2,10,3\n2,30,1\n3,20,2\n",
}
CLOUDS = ("points.csv", "queries.csv", "stars.csv")
ARRAYS = {"part1.npy": 8, "part2.npy": 8, "asked.npy": 8, "galaxies.npy": 3}
ROWS = 50


def npy(values: list[float], dimension: int) -> bytes:
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({ROWS}, {dimension})}}"
    start = b"\x93NUMPY\1\0" + struct.pack("<H", 118) + header.ljust(117).encode() + b"\n"
    return start + struct.pack(f"<{len(values)}f", *values)


def write(folder: Path) -> None:
    draw = random.Random(1).random
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    for name in CLOUDS:
        rows = (f"{draw():.3f},{draw():.3f},{draw():.3f}\n" for _ in range(ROWS))
        (folder / name).write_text("x,y,z\n" + "".join(rows))
    for name, dimension in ARRAYS.items():
        (folder / name).write_bytes(npy([draw() for _ in range(ROWS * dimension)], dimension))
