"""The wide benchmark as docs/performance.md shows it."""

from itertools import groupby
from statistics import geometric_mean

from timing import duration, table

from wide import Timed, time_all

# A row must be this far behind its script to be listed, since closer ones change from run to run.
BEHIND = 0.95

TITLES = {
    "arrays": "NumPy arrays",
    "batches": "Commands on small files",
    "boards": "Boards",
    "data_arrays": "DataArrays and arithmetic",
    "drop_ins": "Drop-ins",
    "files": "File formats",
    "layouts": "Other dtypes and memory orders",
    "lazy": "Dask arrays",
    "pictures": "Pictures",
    "rasters": "Rasters",
}


def listing(rows: list[Timed]) -> str:
    """List the rows in plain text, from the worst down."""
    return "\n".join(
        f"{row.speed_up:7.2f}x {duration(row.ours):>8} {duration(row.theirs):>8}  "
        f"{row.job}; {row.against}"
        for row in sorted(rows, key=lambda row: row.speed_up)
    )


def _summary(against: str, rows: list[Timed]) -> str:
    lines = []
    for module, group in groupby(rows, lambda row: row.module):
        own = list(group)
        worst = min(own, key=lambda row: row.speed_up)
        mean = geometric_mean(row.speed_up for row in own)
        ratios = f"{mean:.2f}x", f"{worst.speed_up:.2f}x"
        lines.append([TITLES[module], len(own), *ratios, worst.job])
    return table([against, "Calls", "Geometric mean", "Worst", "Which is"], lines)


def tables() -> str:
    rows = list(time_all())
    print(listing(rows), flush=True)
    against_scripts = [row for row in rows if row.peer]
    behind = (
        [row.job, row.against, duration(row.theirs), duration(row.ours), f"{row.speed_up:.2f}x"]
        for row in sorted(against_scripts, key=lambda row: row.speed_up)
        if row.speed_up < BEHIND
    )
    parts = [
        _summary("Over a script", against_scripts),
        _summary("Over floodplane's plainer call", [row for row in rows if not row.peer]),
        table(["Behind its script", "Script", "Its time", "floodplane", "Speed-up"], behind),
    ]
    return "\n\n".join(parts)
