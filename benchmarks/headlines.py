"""The README's tables, which are made from those of docs/performance.md."""

import re
from pathlib import Path
from statistics import geometric_mean

from timing import table

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"

Table = list[list[str]]


def tables_of(part: str) -> list[Table]:
    """Read the tables of one part of the page. Each has its header, and then its rows."""
    text = PAGE.read_text("utf-8").partition(f"<!-- {part} -->")[2].partition("<!--")[0]
    return [
        [
            [cell.strip(" *") for cell in line.split("|")[1:-1]]
            for line in block.splitlines()
            if "---" not in line
        ]
        for block in text.strip().split("\n\n")
    ]


def ratio(cell: str) -> float:
    found = re.match(r"[\d.]+(?=x)", cell)
    assert found, f"{cell!r} is no speed-up"
    return float(found[0])


def of_column(part: str, heading: str, number: int = 0, after: str = "") -> tuple[float, float]:
    """Give the mean and the worst of a column, which may be the first `after` another."""
    header, *rows = tables_of(part)[number]
    column = header.index(heading, header.index(after) if after else 0)
    mean = next(ratio(row[column]) for row in rows if row[0] == "Geometric mean")
    real = [row for row in rows if "synthetic" not in row[0]]
    return mean, min(ratio(row[column]) for row in real)


def of_row(part: str, number: int, name: str) -> tuple[float, float]:
    header, *rows = tables_of(part)[number]
    row = dict(zip(header, next(row for row in rows if row[0] == name), strict=True))
    return ratio(row["Geometric mean"]), ratio(row["Worst"])


def of_shapes() -> tuple[float, float]:
    """Compare the perimeter and the axes with the faster of the two libraries that have both."""
    header, *rows = tables_of("shapes")[0]
    columns = header.index("Over DIPlib"), header.index("Over ITK")
    ratios = [min(ratio(row[c]) for c in columns) for row in rows if row[columns[1]]]
    return geometric_mean(ratios), min(ratios)


def functions() -> str:
    fastest = "Over the fastest peer"
    rows = [
        (
            "`fill`, on 11 grids of 16.8 million cells, from blobs to mazes",
            "OpenCV, scikit-image, SciPy, cc3d",
            of_column("speed", fastest),
        ),
        (
            "`fill_holes`, on the same",
            "those and fill_voids",
            of_column("speed", fastest, after="`fill_holes`"),
        ),
        ("`label`, on masks and label volumes", "OpenCV, cc3d", of_column("pieces", "`label`")),
        ("`keep_largest`, on the same", "OpenCV, cc3d", of_column("pieces", "`keep_largest`")),
        ("`remove_small`, on the same", "OpenCV, cc3d", of_column("pieces", "`remove_small`")),
        ("`measure` with shapes, on nuclei, pores and a brain", "ITK, DIPlib", of_shapes()),
        (
            "`fill_depressions`, on three real terrains",
            "TopoToolbox",
            of_column("levels", "Speed-up"),
        ),
        (
            "`reconstruct`, on photographs and a brain",
            "ITK, DIPlib",
            of_column("levels", "Speed-up", 1),
        ),
        (
            "`watershed`, on pictures, volumes, a terrain and a maze",
            "bioimage-cpp, which rounds the heights",
            of_column("basins", "Over bioimage-cpp"),
        ),
        (
            "`distance`, on the same kinds",
            "bioimage-cpp, dijkstra3d",
            of_row("basins", 1, "`distance`"),
        ),
        (
            "`distance_transform`, on masks and labels",
            "OpenCV, edt, bioimage-cpp",
            of_column("distances", "Ratio"),
        ),
        (
            "`expand_labels`, on pictures and volumes",
            "scikit-image",
            of_column("distances", "Ratio", 1),
        ),
        (
            "`path`, on open ground, noise, a maze and costs",
            "pyastar2d",
            of_column("distances", "Ratio", 2),
        ),
    ]
    shown = ([job, peers, f"{mean:.1f}x", f"{worst:.1f}x"] for job, peers, (mean, worst) in rows)
    return table(["Job", "Over", "Geometric mean", "Worst"], shown)


def commands() -> str:
    header, *rows = tables_of("file-to-file")[0]
    columns = [header.index(heading) for heading in ("Command", "Peer", "Speed-up")]
    return table(["Command", "Over", "Speed-up"], ([row[c] for c in columns] for row in rows))
