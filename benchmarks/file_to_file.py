"""Whole commands against the few lines that a user would write with the fastest other libraries."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import cv2
import nibabel
import numpy as np
import rasterio
import workloads
import zarr
from timing import duration, in_turns, table
from workloads import Array

import floodplane as fp

# Each script has the names of its input and its output in `source` and `target`.
START = "import sys; source, target = sys.argv[1:]\n"
LOAD_VOLUME = """
import cc3d, nibabel, numpy as np
image = nibabel.load(source)
cells = np.asarray(image.dataobj)
pieces = cc3d.connected_components(cells, connectivity=6)
"""
LABEL_VOLUME = LOAD_VOLUME + "nibabel.save(nibabel.Nifti1Image(pieces, image.affine), target)"
KEEP_LARGEST = f"""{LOAD_VOLUME}
sizes = np.bincount(pieces.ravel("K"))
values, kept = np.zeros(len(sizes), cells.dtype), np.zeros(len(sizes), cells.dtype)
values[pieces.ravel("K")] = cells.ravel("K")
for value in np.unique(values[1:]):
    kept[np.where(values == value, sizes, 0).argmax()] = value
nibabel.save(nibabel.Nifti1Image(kept[pieces], image.affine, image.header), target)
"""
EDIT_MAP = """
import rasterio, rasterio.features
with rasterio.open(source, num_threads=2) as file:
    cells, profile = file.read(1), file.profile
{}
with rasterio.open(target, "w", num_threads=2, **profile) as file:
    file.write(cells, 1)
"""
FILL_SINKS = """
import topotoolbox
terrain = topotoolbox.GridObject()
terrain.z = cells.copy('F')  # in that order it is several times as fast
cells = terrain.fillsinks().z
"""
FILL_PICTURE = """
import cv2
picture, flags = cv2.imread(source), 4 | cv2.FLOODFILL_FIXED_RANGE
cv2.floodFill(picture, None, (900, 100), (0, 0, 255), (40,) * 3, (40,) * 3, flags)
cv2.imwrite(target, picture)
"""
LABEL_STORE = """
import cc3d, zarr
store = zarr.open_array(source)
pieces = cc3d.connected_components(store[...], connectivity=6)
zarr.create_array(target, data=pieces, chunks=store.chunks, overwrite=True)
"""


def _organs(path: Path, as_mask: bool = False) -> None:
    image = nibabel.load(workloads.data_file("labels/organs.nii.gz"))
    labels = np.kron(np.asarray(image.dataobj), np.ones((4, 4, 4), np.uint8))
    cells = (labels > 0 if as_mask else labels).astype(np.uint8)
    nibabel.save(nibabel.Nifti1Image(cells, image.affine @ np.diag([0.25] * 3 + [1])), path)


def _mirrored_map(name: str, side: int, path: Path) -> None:
    with rasterio.open(workloads.data_file(name)) as file:
        cells = workloads.tiled(file.read(1), (side, side))
        place = {"crs": file.crs, "transform": file.transform}
    layout = {"dtype": cells.dtype, "compress": "deflate", "tiled": True}
    with rasterio.open(path, "w", "GTiff", side, side, 1, **place, **layout) as file:
        file.write(cells, 1)


def _picture(path: Path) -> None:
    cv2.imwrite(str(path), workloads.photograph()[:2700, :, ::-1])


def _store(path: Path) -> None:
    zarr.create_array(path, data=1 - workloads.foam(640), chunks=(64,) * 3)


class Race(NamedTuple):
    command: str
    what: str
    suffix: str
    make: Callable[[Path], None]
    peer: str
    script: str
    """Python, or else the options of a program that is named as the peer is."""

    def ours(self, source: Path, target: Path) -> list[str | Path]:
        return [sys.executable, "-m", "floodplane", *self.command.split(), source, "-o", target]

    def theirs(self, source: Path, target: Path) -> list[str | Path]:
        if "import" in self.script:
            return [sys.executable, "-c", START + self.script, source, target]
        program = Path(sys.executable).with_name(self.peer)
        return [program, source, self.script, target, "-odt", "char"]


RACES = [
    Race(
        *("holes", "a NIfTI mask of 88M voxels", ".nii.gz", partial(_organs, as_mask=True)),
        *("niimath", "-fillh"),
    ),
    Race("keep-largest", "its labels", ".nii.gz", _organs, "nibabel, cc3d", KEEP_LARGEST),
    Race("label", "its labels", ".nii.gz", _organs, "nibabel, cc3d", LABEL_VOLUME),
    Race(
        *("depressions", "a 6000² Deflate GeoTIFF", ".tif"),
        partial(_mirrored_map, "dem/potholes.tif", 6000),
        *("rasterio, TopoToolbox", EDIT_MAP.format(FILL_SINKS)),
    ),
    Race(
        *("sieve --max-size 9", "8000² of land cover", ".tif"),
        partial(_mirrored_map, "landcover/nlcd.tif", 8000),
        *("rasterio", EDIT_MAP.format("cells = rasterio.features.sieve(cells, 10)")),
    ),
    Race(
        "fill --xy 900,100 --tolerance 40 --value red",
        *("an 11-megapixel PNG", ".png", _picture, "OpenCV", FILL_PICTURE),
    ),
    Race("label", "a 640³ Zarr store in 64³ chunks", ".zarr", _store, "zarr, cc3d", LABEL_STORE),
]


def _size(path: Path) -> int:
    return sum(each.stat().st_size for each in [path, *path.rglob("*")] if each.is_file())


def _check(race: Race, ours: Array, theirs: Array) -> None:
    if race.command == "label":
        ours, theirs = fp.label(ours), fp.label(theirs)
    # GDAL's sieve settles ties in another way.
    assert np.mean(ours != theirs) <= 1e-4 * ("sieve" in race.command), race.command


def speed() -> str:
    if not workloads.data_file(""):
        return "These need the real files."
    rows, ratios = [], []
    for race in RACES:
        with tempfile.TemporaryDirectory() as folder:
            source, *outputs = (Path(folder, name + race.suffix) for name in ("in", "a", "b"))
            race.make(source)
            lines = race.ours(source, outputs[0]), race.theirs(source, outputs[1])
            jobs = (
                partial(subprocess.run, line, check=True, capture_output=True) for line in lines
            )
            ours, theirs = in_turns(*jobs, rounds=3)
            _check(race, *(np.asarray(fp.open(path)) for path in outputs))
            sizes = _size(outputs[0]) / _size(outputs[1])
        ratios.append(theirs / ours)
        name, times = f"`{race.command.split()[0]}` on {race.what}", map(duration, (theirs, ours))
        rows.append([name, race.peer, *times, f"{ratios[-1]:.1f}x", f"{sizes:.2f}"])
    rows.append(["**Geometric mean**", "", "", "", f"**{geometric_mean(ratios):.1f}x**", ""])
    return table(["Command", "Peer", "Its time", "floodplane", "Speed-up", "Bytes written"], rows)
