"""Make the synthetic inputs of docs/recipes.md, run the page's commands, and draw its pictures.

Usage: python docs/scripts/recipes.py [FOLDER]   (FOLDER keeps the files, to try the commands on)
"""

import contextlib
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import rasterio
import tifffile
from PIL import Image
from scipy import ndimage

DOCS = Path(__file__).resolve().parents[1]
SIDE = 300


def smooth_noise(shape, scale, seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), scale)
    return noise / noise.std()


def make_coast():
    """Land that rises from a sea of nodata, with a polder behind a dike and a survey gap."""
    y, x = np.mgrid[:SIDE, :SIDE]
    inland = x - 60 + 20 * np.sin(y / 35)
    height = inland / 40 + 0.4 * smooth_noise(x.shape, 8, seed=1)
    height -= 2.8 * np.exp(-(((y - 70 - 15 * np.sin(x / 25)) / 12) ** 2))
    ring = np.hypot(y - 215, x - 140)
    height[ring < 40] = -0.5
    height[abs(ring - 40) < 3] = 4
    height[inland < 0] = -9999
    height[120:132, 200:225] = -9999
    save_map("coast.tif", height)


def make_valley():
    """Hills with pits, a quarry, and a survey gap in a hollow."""
    y, x = np.mgrid[:SIDE, :SIDE]
    height = 200 - y / 9 + abs(x - 150 - 40 * np.sin(y / 45)) / 5
    height += 4 * smooth_noise(x.shape, 14, seed=5) + 0.7 * smooth_noise(x.shape, 4, seed=6)
    height -= 10 * np.exp(-((np.hypot(y - 165, x - 130) / 30) ** 2))
    height -= 30 * np.clip(2 - np.hypot(y - 70, x - 60) / 12, 0, 1)
    height[162:168, 126:134] = -9999
    save_map("valley.tif", height)


def save_map(name, heights):
    place = {"crs": "EPSG:32631", "transform": rasterio.Affine(10, 0, 540000, 0, -10, 5750000)}
    with rasterio.open(
        name, "w", "GTiff", SIDE, SIDE, 1, dtype="float32", nodata=-9999, **place
    ) as file:
        file.write(heights.astype("float32"), 1)


def make_brain():
    """A folded ellipsoid with two dark ventricles."""
    x, y, z = np.mgrid[-50:50, -50:50, -30:31]
    radius = np.sqrt((x / 35) ** 2 + (y / 44) ** 2 + (z / 26) ** 2)
    radius += 0.025 * smooth_noise(x.shape, 2, seed=2)
    scan = np.select([radius < 0.78, radius < 1], [200.0, 140.0])
    scan[((abs(x) - 5 - y**2 / 70) / 3.5) ** 2 + (y / 19) ** 2 + (z / 8) ** 2 < 1] = 40
    scan = ndimage.gaussian_filter(scan, 0.7).round().astype("int16")
    nibabel.save(nibabel.Nifti1Image(scan, np.diag([2, 2, 2, 1])), "t1.nii.gz")


def make_cells():
    """Round labels, some with a hole and some cut by the edge."""
    rng = np.random.default_rng(3)
    y, x = np.mgrid[:SIDE, :SIDE]
    labels = np.zeros(x.shape, "uint16")
    centres = np.mgrid[8:SIDE:57, 8:SIDE:57].reshape(2, -1).T + rng.integers(-9, 10, (36, 2))
    for label, (row, column) in enumerate(centres, 1):
        labels[np.hypot(y - row, x - column) < rng.integers(17, 27)] = label
        if label % 3:
            labels[np.hypot(y - row - 3, x - column + 2) < rng.integers(3, 9)] = 0
    tifffile.imwrite("cells.tif", labels)


def make_prediction():
    """Two organs as a model might give them: with stray islands and pinholes."""
    y, x = np.mgrid[:SIDE, :SIDE]
    wobble = 3 * smooth_noise(x.shape, 6, seed=7)
    labels = np.zeros(x.shape, "uint8")
    labels[np.hypot((y - 130) / 1.2, x - 70) + wobble < 85] = 1
    labels[np.hypot(y - 200, x - 225) + wobble < 50] = 2
    labels[smooth_noise(x.shape, 3, seed=8) > 2.4] = 0
    for label in (1, 2):
        labels[smooth_noise(x.shape, 4, seed=8 + label) > 2.6] = label
    tifffile.imwrite("predicted.tif", labels)


def make_inputs():
    make_coast()
    make_valley()
    make_brain()
    make_cells()
    make_prediction()


def transcript():
    """Each command on the page, with the output that is shown under it."""
    page = (DOCS / "recipes.md").read_text(encoding="utf-8")
    found = re.findall(r"^\$ floodplane (.*)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    return [(shlex.split(command), output) for command, output in found]


def coloured(name):
    colors = np.random.default_rng(4).integers(70, 256, (40, 3), dtype="uint8")
    colors[0] = 0
    return Image.fromarray(colors[tifffile.imread(name)])


def middle_slice(name):
    plane = np.rot90(nibabel.load(name).get_fdata()[:, :, 30])
    return Image.fromarray((255 * plane / plane.max()).astype("uint8"))


def streams(name):
    """Each cell passes its water to the neighbour that lies most steeply below it, if any does."""
    with rasterio.open(name) as file:
        heights = file.read(1, masked=True).astype(float).filled(np.inf)
    moves = np.argwhere([[1, 1, 1], [1, 0, 1], [1, 1, 1]]) - 1
    water = np.ones_like(heights)
    inner = np.argwhere(np.isfinite(heights[1:-1, 1:-1])) + 1
    for cell in inner[np.argsort(-heights[*inner.T])]:
        slopes = (heights[*cell] - heights[*(cell + moves).T]) / np.hypot(*moves.T)
        if slopes.max() > 0:
            water[*(cell + moves[slopes.argmax()])] += water[*cell]
    shade = np.clip(np.log10(water) / 2.5 - 0.4, 0, 1)[..., None]
    return Image.fromarray((245 - shade * (230, 200, 110)).astype("uint8"))


def save_row(name, *panels):
    row = Image.new("RGB", (len(panels) * (SIDE + 8) - 8, SIDE), "white")
    for index, panel in enumerate(panels):
        row.paste(panel.resize((SIDE, SIDE), Image.Resampling.NEAREST), (index * (SIDE + 8), 0))
    row.quantize(256, dither=Image.Dither.NONE).save(DOCS / "images" / name, optimize=True)


def main():
    make_inputs()
    for arguments, _ in transcript():
        print("$ floodplane", shlex.join(arguments), flush=True)
        subprocess.run([sys.executable, "-m", "floodplane", *arguments], check=True)
    save_row("recipe-coast.png", Image.open("levels.png"), Image.open("depth.png"))
    routed = map(streams, ("filled.tif", "drained.tif"))
    save_row("recipe-valley.png", Image.open("pits.png"), *routed)
    brain = middle_slice("t1.nii.gz"), Image.open("holes.png"), middle_slice("mask.nii.gz")
    save_row("recipe-brain.png", *brain)
    save_row("recipe-labels.png", *map(coloured, ("cells.tif", "whole.tif", "inner.tif")))
    save_row("recipe-model.png", *map(coloured, ("predicted.tif", "largest.tif", "clean.tif")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        folder.mkdir(exist_ok=True)
        with contextlib.chdir(folder):
            main()
