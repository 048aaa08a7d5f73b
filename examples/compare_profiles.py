#!/usr/bin/env python3
"""Compares two profiles that DUALVIEW_CALIPER wrote, and draws a chart. It needs `pip install llnl-thicket`.

usage: compare_profiles.py BEFORE.json AFTER.json CHART.png
"""

import sys

import hatchet
import thicket


def compare(before: str, after: str, chart: str) -> None:
    # Hatchet: the second run's time as a multiple of the first's, along the call tree. Nodes match by name, not by order.
    first, second = (hatchet.GraphFrame.from_caliper(run, node_ordering=False) for run in (before, after))
    print((second / first).tree(metric_column="time (inc)", precision=2))

    # Thicket: a row for each name and a column for each run, whatever the number of runs.
    runs = thicket.Thicket.from_caliper([before, after], disable_tqdm=True)
    seconds = runs.dataframe.reset_index().pivot_table("time", "name", "profile", "sum")
    seconds = seconds.rename(columns=runs.profile_mapping)[[before, after]]
    seconds = seconds.loc[seconds.max(axis="columns").nlargest(15).index]
    print(seconds)
    axes = seconds.iloc[::-1].plot.barh(xlabel="seconds, without children", ylabel="", figsize=(8, 6))
    axes.figure.savefig(chart, bbox_inches="tight")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    compare(*sys.argv[1:])
