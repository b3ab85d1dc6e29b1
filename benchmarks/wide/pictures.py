"""The paint bucket and background removal, on arrays and on Pillow images."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw
from workloads import Array

from floodplane import paint
from wide import Row

CORNER = (0, 0)
COLORS = {"L": 128, "RGB": (255, 99, 71), "RGBA": (255, 99, 71, 255)}
SIDES = (16, 256, 2048)


def drawing(side: int, mode: str) -> Image.Image:
    """Draw a smooth ring on white paper."""
    page = np.full((side, side), 255, np.uint8)
    cv2.circle(page, (side // 2, side // 2), side // 3, 0, 1 + side // 100, cv2.LINE_AA)
    return Image.fromarray(page).convert(mode)


def by_opencv(page: Array, color: object) -> Array:
    return cv2.floodFill(page.copy(), None, CORNER, color)[1]


def by_pillow(image: Image.Image, color: object) -> Image.Image:
    ImageDraw.floodfill(painted := image.copy(), CORNER, color)
    return painted


def cut_out(page: Array) -> Array:
    """Clear what is near the corner's colour and joined to it. The edge stays hard."""
    mask = np.zeros((page.shape[0] + 2, page.shape[1] + 2), np.uint8)
    flags = 4 | 255 << 8 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
    cv2.floodFill(page, mask, CORNER, 0, (10,) * 3, (10,) * 3, flags)
    result = cv2.cvtColor(page, cv2.COLOR_RGB2RGBA)
    result[..., 3] = ~mask[1:-1, 1:-1]
    return result


def same_alpha(ours: Array, theirs: Array) -> bool:
    return bool(np.array_equal(ours[..., 3], theirs[..., 3]))


def buckets(side: int) -> Iterator[Row]:
    same = np.array_equal
    for mode, color in COLORS.items():
        image, what = drawing(side, mode), f"{side}² in {mode}"
        page = np.array(image)
        on_image, on_array = (partial(paint.bucket, each, CORNER, color) for each in (image, page))
        job = f"`bucket` on a Pillow image, {what}"
        yield Row(job, "its array", on_image, on_array, False, same)
        if mode == "RGB" and side < SIDES[-1]:  # Pillow would take many seconds for the last
            yield Row(job, "Pillow", on_image, partial(by_pillow, image, color), check=same)
        if mode != "RGBA":
            theirs = partial(by_opencv, page, color)
            yield Row(f"`bucket` on an array, {what}", "OpenCV", on_array, theirs, check=same)
        if mode == "RGB":
            for name, value in {"tolerance": 40, "gap": 4, "grow": 2, "antialias": True}.items():
                ours = partial(on_array, **{name: value})
                yield Row(f"`bucket` with `{name}`, {what}", "without", ours, on_array, False)


def cut_outs(side: int) -> Iterator[Row]:
    image, what = drawing(side, "RGB"), f"{side}² in RGB"
    page = np.array(image)
    hard = partial(paint.remove_background, page, tolerance=10, antialias=False)
    job = f"`remove_background` with a tolerance and hard edges, {what}"
    yield Row(job, "OpenCV", hard, partial(cut_out, page), check=same_alpha)
    on_image, on_array = (partial(paint.remove_background, each) for each in (image, page))
    yield Row(f"`remove_background`, {what}", "with hard edges", on_array, hard, False)
    job = f"`remove_background` on a Pillow image, {what}"
    yield Row(job, "its array", on_image, on_array, False, np.array_equal)


def rows(folder: Path) -> Iterator[Row]:
    for side in SIDES:
        yield from buckets(side)
        yield from cut_outs(side)
