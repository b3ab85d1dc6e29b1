"""Commands on folders of small files and on one, against scripts. Both are whole processes.

floodplane flushes each output to the disk before it renames it into place, which no script does.
"""

import itertools
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import nibabel
import numpy as np
import pandas as pd
import rasterio
import tifffile
import workloads
from workloads import Array

import floodplane as fp
from wide import Row

SIDE = 256


class Kind(NamedTuple):
    """A kind of small file, and a script's lines that read `cells` and write `result`."""

    name: str
    suffix: str
    library: str
    make: Callable[[Path, Array], object]
    read: str
    write: str


class Job(NamedTuple):
    """A command, and a script's lines that make `result`, and perhaps `rows`, of `cells`."""

    words: str
    library: str
    lines: str


def _make_tile(path: Path, mask: Array) -> None:
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 6e6)}
    shape = {"width": SIDE, "height": SIDE, "count": 1, "dtype": mask.dtype}
    with rasterio.open(path, "w", compress="deflate", **place, **shape) as file:
        file.write(mask, 1)


def _make_volume(path: Path, mask: Array) -> None:
    nibabel.save(nibabel.Nifti1Image(mask.reshape(16, 64, 64).T, np.eye(4)), path)


_OPENCV = "import cv2; cells = cv2.imread(source, 0)", "cv2.imwrite(target, result)"
PNG = Kind("PNG", ".png", "OpenCV", cv2.imwrite, *_OPENCV)
JPEG = Kind(
    "JPEG", ".jpg", "OpenCV", cv2.imwrite, _OPENCV[0], "cv2.imwrite(target[:-3] + 'png', result)"
)
TIFF = Kind(
    "TIFF",
    ".tif",
    "tifffile",
    tifffile.imwrite,
    "import tifffile; cells = tifffile.imread(source)",
    "tifffile.imwrite(target, result)",
)
GEOTIFF = Kind(
    "GeoTIFF",
    ".tif",
    "rasterio",
    _make_tile,
    "import rasterio\nwith rasterio.open(source) as file: cells, like = file.read(1), file.profile",
    "with rasterio.open(target, 'w', **like) as file: file.write(result, 1)",
)
NIFTI = Kind(
    "NIfTI",
    ".nii.gz",
    "nibabel",
    _make_volume,
    "import nibabel; scan = nibabel.load(source); cells = np.asarray(scan.dataobj)",
    "nibabel.save(nibabel.Nifti1Image(result, scan.affine, scan.header), target)",
)

_FILL_HOLES = """
import cv2
outside = cv2.copyMakeBorder(cells, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
cv2.floodFill(outside, None, (0, 0), 255)
result = cells | ~outside[1:-1, 1:-1]
"""
_LABEL = """
import cv2
_, result, stats, centres = cv2.connectedComponentsWithStats(cells, None, None, None, 4, cv2.CV_16U)
"""
HOLES = Job("holes", "OpenCV", _FILL_HOLES)
HOLES_ABOVE = Job(
    "holes --above 127", "OpenCV", "cells = (cells > 127) * np.uint8(255)" + _FILL_HOLES
)
HOLES_IN_3D = Job("holes", "fill_voids", "import fill_voids; result = fill_voids.fill(cells) * 255")
LABEL = Job(
    "label --table",
    "OpenCV",
    _LABEL + "rows += [[source, *a, *b] for a, b in zip(stats[1:].tolist(), centres[1:].tolist())]",
)
KEEP = Job(
    "keep --min cells=50 --table",
    "OpenCV",
    _LABEL
    + """
kept = stats[:, cv2.CC_STAT_AREA] >= 50
kept[0] = False
result = cells * kept.take(result)
rows += [[source, *a, *b] for a, b in zip(stats[kept].tolist(), centres[kept].tolist())]
""",
)

SCRIPT = """
import csv, os, sys
import numpy as np
folder, *sources = sys.argv[1:]
os.mkdir(folder)
rows = []
for source in sources:
    target = os.path.join(folder, os.path.basename(source))
{}
if rows:
    with open(folder + ".csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
"""

CASES = [
    (HOLES, PNG, 1000),
    (LABEL, PNG, 1000),
    (KEEP, PNG, 200),
    (HOLES_ABOVE, JPEG, 200),
    (HOLES, TIFF, 200),
    (HOLES, GEOTIFF, 200),
    (HOLES_IN_3D, NIFTI, 200),
    (HOLES, PNG, 1),
    (LABEL, PNG, 1),
    (HOLES, TIFF, 1),
    (HOLES, GEOTIFF, 1),
    (HOLES_IN_3D, NIFTI, 1),
]


def _run(*words: str | Path) -> None:
    subprocess.run([sys.executable, *words], check=True, capture_output=True)


def _command(job: Job, sources: list[Path], outputs: Iterator[Path]) -> Path:
    folder, words = next(outputs), job.words.split()
    table = [f"{folder}.csv"] if "--table" in words else []
    _run("-m", "floodplane", *words, *table, *sources, "--output-dir", folder)
    return folder


def _script(steps: list[str], sources: list[Path], outputs: Iterator[Path]) -> Path:
    body = "\n".join(f"    {line}" for step in steps for line in step.splitlines())
    _run("-c", SCRIPT.format(body), folder := next(outputs), *sources)
    return folder


def _have_the_same_objects(ours: Path, theirs: Path) -> bool:
    names = sorted(path.name for path in theirs.iterdir())
    return names == sorted(path.name for path in ours.iterdir()) and all(
        np.array_equal(*(np.asarray(fp.open(folder / name)) != 0 for folder in (ours, theirs)))
        for name in names[::20]
    )


def _files(folder: Path, kind: Kind, number: int) -> list[Path]:
    (folder / kind.name).mkdir(exist_ok=True)
    paths = [folder / kind.name / f"{n}{kind.suffix}" for n in range(number)]
    if not paths[-1].exists():
        masks = workloads.blobs((50 * SIDE, SIDE), 8).reshape(50, SIDE, SIDE)
        for path, mask in zip(paths, itertools.cycle(masks)):
            kind.make(path, mask * np.uint8(255))
    return paths


def rows(folder: Path) -> Iterator[Row]:
    outputs = (folder / f"out-{number}" for number in itertools.count())
    for job, kind, number in CASES:
        sources = _files(folder, kind, number)
        files = f"{number:,} small {kind.name}s" if number > 1 else f"one small {kind.name}"
        yield Row(
            f"`{job.words}` on {files}",
            " and ".join(dict.fromkeys([kind.library, job.library])),
            partial(_command, job, sources, outputs),
            partial(_script, [kind.read, job.lines, kind.write], sources, outputs),
            check=_have_the_same_objects,
        )

    sources = _files(folder, PNG, 200)
    ours = "import floodplane as fp; fp.fill_holes(fp.open(source)).save(target)"
    yield Row(
        "a loop of `open`, `fill_holes` and `save` on 200 small PNGs",
        "OpenCV",
        partial(_script, [ours], sources, outputs),
        partial(_script, [PNG.read, HOLES.lines, PNG.write], sources, outputs),
        check=_have_the_same_objects,
    )

    table = fp.measure(workloads.blobs((2048, 2048), 1), columns=["eccentricity"])
    yield Row(
        "saving a table of many pieces as CSV",
        "pandas",
        partial(table.save, folder / "ours.csv"),
        partial(pd.DataFrame(table).to_csv, folder / "theirs.csv", index=False),
        check=lambda *_: pd.read_csv(folder / "ours.csv").equals(
            pd.read_csv(folder / "theirs.csv")
        ),
    )
