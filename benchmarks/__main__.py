"""Print the speed table: `python -m benchmarks DATA [NAME ...]`. DATA is a folder of the public corpora."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.rows import Row

NAMES = (
    "gibbs",
    "segmenting",
    "inference",
    "variational",
    "reading",
    "whole_job",
    "scaling",
    "million",
    "following",
    "growing",
    "starting",
    "searching",
    "report",
)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table_line(row: Row) -> str:
    peer = "" if row.peer is None else f"{row.peer_name} {number(row.peer)}"
    ratio = "" if row.ratio is None else f"{row.ratio:.2f}x"
    target = ""
    if row.target is not None and row.ratio is not None:
        target = f"{row.target:.3g}x, {'met' if row.ratio >= row.target else 'MISSED'}"
    elif row.target is not None:
        met = row.ours >= row.target if row.higher_is_better else row.ours <= row.target
        target = f"{number(row.target)}, {'met' if met else 'MISSED'}"
    return "| " + " | ".join((row.work, row.unit, peer, number(row.ours), ratio, target, row.note)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
    args = parser.parse_args()
    print("| Work | Unit | Peer | Ours | Ratio | Target | Note |\n" + "|---" * 7 + "|")
    for name in args.names or NAMES:
        for row in import_module(f"benchmarks.{name}").measure(args.data.resolve()):
            print(table_line(row), flush=True)


if __name__ == "__main__":
    main()
