"""Run the docs' worked examples, and draw their pictures and the gallery's thumbnails.

Run paint.py first if its pictures have changed, since some thumbnails are cut from them.
"""

import contextlib
import shlex
import subprocess
import sys
import tempfile

import nibabel
import numpy as np
import paint
import rasterio
import SimpleITK
import tifffile
from PIL import Image, ImageDraw, ImageFont, ImageOps
from recipes import DOCS, SIDE, make_inputs, transcript

import floodplane as fp
from floodplane import boards

IMAGES = DOCS / "images"
GAP, THUMBNAIL = 8, 220

# The panel of each example's picture that serves as its thumbnail.
PANELS = {
    "brain": 1, "lungs": 2, "model": 2, "nuclei": 2, "cells": 1, "labels": 2, "particles": 1,
    "spots": 2, "pores": 1, "coast": 1, "valley": 2, "catchment": 1, "clinics": 0, "cover": 1,
    "maze": 1,
}  # fmt: skip


def coloured(name):
    colors = np.random.default_rng(4).integers(70, 256, (40, 3), dtype="uint8")
    colors[0] = 0
    return Image.fromarray(colors[tifffile.imread(name)])


def middle_slice(name):
    volume = nibabel.load(name).get_fdata()
    plane = np.rot90(volume[:, :, volume.shape[2] // 2])
    return Image.fromarray((255 * plane / plane.max()).astype("uint8"))


def descents(name):
    """List each cell, from the highest down, with the neighbour that lies most steeply below it."""
    with rasterio.open(name) as file:
        heights = file.read(1, masked=True).astype(float).filled(np.inf)
    moves = np.argwhere([[1, 1, 1], [1, 0, 1], [1, 1, 1]]) - 1
    inner = np.argwhere(np.isfinite(heights[1:-1, 1:-1])) + 1
    for cell in inner[np.argsort(-heights[*inner.T])]:
        slopes = (heights[*cell] - heights[*(cell + moves).T]) / np.hypot(*moves.T)
        if slopes.max() > 0:
            yield tuple(cell), tuple(cell + moves[slopes.argmax()])


def catchments(ours, drained, gauge):
    """Compare a catchment with that of steepest descent: blue in both, and red in only one."""
    theirs = np.zeros((SIDE, SIDE), bool)
    theirs[gauge] = True
    for cell, below in reversed(list(descents(drained))):
        theirs[cell] |= theirs[below]
    mine = tifffile.imread(ours) > 0
    print(f"steepest descent: {theirs.sum():,} cells; in only one: {(mine ^ theirs).sum():,}")
    tints = np.array([(1, 1, 1), (1, 0.3, 0.25), (0.65, 0.8, 1)])[mine * 1 + theirs]
    return Image.fromarray((np.asarray(streams(drained)) * tints).astype("uint8"))


def streams(name):
    """Draw where water gathers, if each cell passes its own on by steepest descent."""
    water = np.ones((SIDE, SIDE))
    for cell, below in descents(name):
        water[below] += water[cell]
    shade = np.clip(np.log10(water) / 2.5 - 0.4, 0, 1)[..., None]
    return Image.fromarray((245 - shade * (230, 200, 110)).astype("uint8"))


def land_cover(name):
    colors = np.uint8([(46, 110, 62), (226, 204, 122), (150, 190, 110), (84, 146, 200)])
    return Image.fromarray(colors[tifffile.imread(name)])


def heatwaves():
    """Draw each day, with a colour for each heatwave that lasts through the days."""
    labels = np.asarray(fp.label(fp.open("anomaly.nc") > 2, axes=("time", "lat", "lon")).values)
    days = np.uint8([(214, 232, 246), (245, 150, 30), (215, 48, 39)])[labels[:, ::-1]]
    rows = np.arange(SIDE // 2) * len(days[0]) // (SIDE // 2)
    days = days[:, rows][:, :, np.arange(SIDE) * days.shape[2] // SIDE]
    days[:, :: SIDE // 12] = days[:, :, :: SIDE // 12] = (160, 186, 212)  # a line every 30 degrees
    return [Image.fromarray(day) for day in days]


def board(rows, colors):
    """Draw a board of symbols, each on its own colour."""
    side = SIDE // len(rows)
    image = Image.new("RGB", (side * len(rows),) * 2, "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(side * 0.6)
    for row, symbols in enumerate(rows):
        for column, symbol in enumerate(symbols):
            left, top = column * side, row * side
            box = (left + 1, top + 1, left + side - 2, top + side - 2)
            pen.rectangle(box, colors.get(symbol, "#e6e9ee"))
            pen.text((left + side / 2, top + side / 2), symbol, "#1c1e30", font, "mm")
    return image


def save(name, image):
    image.convert("RGB").quantize(256, dither=Image.Dither.NONE).save(IMAGES / name, optimize=True)


def save_row(name, *panels):
    height = SIDE * panels[0].height // panels[0].width
    row = Image.new("RGB", (len(panels) * (SIDE + GAP) - GAP, height), "white")
    for index, panel in enumerate(panels):
        row.paste(panel.resize((SIDE, height), Image.Resampling.NEAREST), (index * (SIDE + GAP), 0))
    save(name, row)


def draw_recipes():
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
    save_row("recipe-nuclei.png", *map(Image.open, ("dna.tif", "stain.tif", "nuclei.png")))
    beads = Image.fromarray(tifffile.imread("beads.tif") > 0)
    save_row("recipe-particles.png", *map(Image.open, ("particles.tif", "removed.png")), beads)
    save_row(
        "recipe-pores.png", Image.fromarray(tifffile.imread("rock.tif")[50]), Image.open("far.png")
    )
    save_row("recipe-cells.png", *map(coloured, ("nuclei.tif", "bodies.tif")))
    save_row("recipe-clinics.png", *map(Image.open, ("travel.png", "served.png")))
    compared = catchments("catchment.tif", "routed.tif", (240, 125))
    save_row("recipe-catchment.png", Image.open("catchment.png"), compared)
    save_row("recipe-maze.png", Image.open("solved.png"), Image.open("steps.png"))
    scan = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage("ct/20.dcm"))[0, ::-1]
    scan = Image.fromarray(((scan + 1000) // 5).astype("uint8"))
    lungs = Image.composite(
        Image.new("RGB", scan.size, "#4fc3e8"), scan.convert("RGB"), middle_slice("lungs.nii.gz")
    )
    save_row("recipe-lungs.png", scan, middle_slice("air.nii.gz"), lungs)
    bright = Image.fromarray(tifffile.imread("spots.tif") > 120)
    save_row("recipe-spots.png", Image.open("spots.tif"), bright, Image.open("peaks.png"))
    save_row("recipe-cover.png", *map(land_cover, ("cover.tif", "sieved.tif")))
    save_row("recipe-heatwaves.png", *heatwaves())


def save_thumbnail(name, image):
    image = ImageOps.pad(image.convert("RGB"), (THUMBNAIL, THUMBNAIL), color=paint.INK)
    save(f"thumb-{name}.png", image)


def draw_thumbnails():
    for name, panel in PANELS.items():
        row, left = Image.open(IMAGES / f"recipe-{name}.png"), panel * (SIDE + GAP)
        save_thumbnail(name, row.crop((left, 0, left + SIDE, row.height)))
    row, days = (
        Image.open(IMAGES / "recipe-heatwaves.png"),
        Image.new("RGB", (SIDE, SIDE + GAP), "white"),
    )
    for day in (0, 1):
        left = day * (SIDE + GAP)
        days.paste(row.crop((left, 0, left + SIDE, row.height)), (0, day * (row.height + GAP)))
    save_thumbnail("heatwaves", days.resize((SIDE, SIDE)))
    for name, panel in ("bucket", 2), ("layers", 1), ("background", 2):
        left = paint.MARGIN + panel * (paint.SIDE + paint.MARGIN)
        box = (left, paint.MARGIN, left + paint.SIDE, paint.MARGIN + paint.SIDE)
        save_thumbnail(name, Image.open(IMAGES / f"{name}.png").crop(box))
    regions = ["XXXXXX", "XOOXXX", "XXOXOX", "XXXXOX", "XOXXXX", "XOOXXX"]
    save_thumbnail("capture", board(regions, {"O": "#8fd8e8"}))
    mines = boards.reveal(["EEEEEE", "EEEEME", "EEEEEE", "EEEEEE", "EEEEME", "EEEMEE"], (0, 0))
    save_thumbnail("mines", board(mines, {"E": "#a9b4c4", "M": "#ff8c42"}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        draw_recipes()
    draw_thumbnails()
