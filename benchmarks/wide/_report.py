"""The wide benchmark as docs/performance.md shows it."""

from itertools import groupby
from statistics import geometric_mean

from timing import duration, table

from wide import Timed, time_all

# A row is listed if it is this far behind its script, and by a time that a user could notice.
BEHIND = 0.9
LEAST_LOSS = 0.02  # seconds

TITLES = {
    "arrays": "NumPy arrays",
    "batches": "Commands on small files",
    "boards": "Boards",
    "data_arrays": "DataArrays and arithmetic",
    "drop_ins": "Drop-ins",
    "files": "File formats",
    "layouts": "Other dtypes, orders and contents",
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
        ratios = f"{mean:.2g}x", f"{worst.speed_up:.2g}x"
        slower = sum(row.speed_up < 1 for row in own)
        lines.append([TITLES[module], len(own), slower, *ratios, worst.job])
    return table([against, "Calls", "Slower", "Geometric mean", "Worst", "Which is"], lines)


def tables() -> str:
    rows = list(time_all())
    print(listing(rows), flush=True)
    return tables_of(rows)


def tables_of(rows: list[Timed]) -> str:
    against_scripts = [row for row in rows if row.peer]
    behind = (
        [row.job, row.against, duration(row.theirs), duration(row.ours), f"{row.speed_up:.2f}x"]
        for row in sorted(against_scripts, key=lambda row: row.speed_up)
        if row.speed_up < BEHIND and row.ours - row.theirs > LEAST_LOSS
    )
    parts = [
        _summary("Over a script", against_scripts),
        _summary("Over floodplane's plainer call", [row for row in rows if not row.peer]),
        table(["Behind its script", "Script", "Its time", "floodplane", "Speed-up"], behind),
    ]
    return "\n\n".join(parts)
