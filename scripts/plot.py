"""Plots the output of `weft bench --json`: a scaling study as curves, a comparison as bars."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

Row = dict[str, Any]


def plot_scaling(rows: list[Row]) -> Figure:
    figure, (speed, efficiency) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    devices = next(name for name in ("ranks", "gpus", "cores") if name in rows[0])
    curves: list[list[Row]] = []
    for row in rows:
        if row[devices] == 1:
            curves.append([])
        curves[-1].append(row)
    for curve in curves:
        label = f"{curve[0]['job']}, {curve[0]['scaling']} scaling, {curve[0]['source']}"
        style = "o--" if curve[0]["source"] == "predicted" else "o-"
        counts = [row[devices] for row in curve]
        speed.plot(counts, [row["gflops"] for row in curve], style, label=label)
        efficiency.plot(counts, [row["efficiency"] for row in curve], style)
    speed.set(xlabel=devices, ylabel="GFlop/s", ylim=0)
    efficiency.set(xlabel=devices, ylabel="efficiency", ylim=0)
    figure.legend(loc="outside upper center")
    return figure


def plot_comparison(rows: list[Row]) -> Figure:
    times: dict[str, dict[str, float]] = defaultdict(dict)
    for row in rows:
        times[f"{row['job']}, {row['memory']}"][row["library"]] = row["run_ms"]
    libraries = list(dict.fromkeys(row["library"] for row in rows))
    figure, axes = plt.subplots(figsize=(9, 1 + 0.22 * len(times) * (len(libraries) + 1)), layout="constrained")
    height = 1 / (len(libraries) + 1)
    for number, library in enumerate(libraries):
        cases = [(place, case) for place, case in enumerate(times.values()) if library in case]
        places = [place + (number - (len(libraries) - 1) / 2) * height for place, _ in cases]
        bars = axes.barh(places, [case[library] / case["weft"] for _, case in cases], height, label=library)
        axes.bar_label(bars, [f"{case[library]:.3g} ms" for _, case in cases], padding=2, fontsize=8)
    axes.set_yticks(range(len(times)), list(times))
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel("time relative to Weft")
    axes.legend()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path, help="its extension gives the format")
    arguments = parser.parse_args()
    rows: list[Row] = json.loads(arguments.results.read_bytes())
    plt.rcParams["svg.fonttype"] = "none"
    (plot_scaling if "scaling" in rows[0] else plot_comparison)(rows).savefig(arguments.picture)


if __name__ == "__main__":
    main()
