#!/usr/bin/env python3
"""Draws the table that peers.py writes, as bars on a logarithmic scale."""

import argparse
import csv
from pathlib import Path

import matplotlib.pyplot as plt

SERIES = {
    "vernier": ("Vernier (exact)", "#0b6e4f"),
    "flashlib": ("FlashLib (bfloat16)", "#e09f3e"),
    "pytorch": ("PyTorch (float32)", "#8d99ae"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("picture", type=Path, help="a .svg or .png to write")
    args = parser.parse_args()
    rows = list(csv.DictReader(args.table.read_text().splitlines(), delimiter="\t"))

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(8, 1 + 0.5 * len(rows)), layout="constrained")
    for place, (column, (label, colour)) in enumerate(SERIES.items()):
        times = {i: float(row[column]) for i, row in enumerate(rows) if row.get(column)}
        heights = [i + 0.28 * (place - 1) for i in times]
        bars = axes.barh(heights, list(times.values()), 0.28, label=label, color=colour)
        axes.bar_label(bars, fmt="%.3g", padding=3, fontsize=8)
    axes.set_yticks(range(len(rows)), [row["id"] for row in rows])
    axes.set(xscale="log", xlabel="Milliseconds; shorter is faster", ylim=(len(rows) - 0.4, -0.6))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(args.picture)


if __name__ == "__main__":
    main()
