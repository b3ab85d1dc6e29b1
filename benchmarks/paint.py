"""The paint bucket on a 4K drawing, against a plain `cv2.floodFill` of the whole canvas."""

import cv2
import numpy as np
import workloads
from timing import duration, in_turns, table

from floodplane import paint

HEIGHT, WIDTH = 2160, 3840
TILE = 240
SEED = (TILE // 2, TILE // 2)
CORNER = (0, 0)


def drawing(channels: int) -> np.ndarray:
    """144 smooth outlines, each with a 5-pixel break, so that a plain fill reaches all."""
    rng = np.random.default_rng(0)
    page = np.full((HEIGHT, WIDTH), 255, np.uint8)
    for y, x in np.ndindex(HEIGHT // TILE, WIDTH // TILE):
        centre = np.array([x, y]) * TILE + TILE // 2
        angles = rng.uniform(0, 2 * np.pi) + np.linspace(0, 2 * np.pi, 200)
        radii = 85 + 20 * np.sin(rng.integers(3, 8) * angles)
        outline = centre + radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        cv2.polylines(page, [np.rint(outline).astype(np.int32)], False, 0, 2, cv2.LINE_AA)
        left, top = np.rint(outline[outline[:, 1].argmin()]).astype(int) - 2
        page[top - 3 : top + 8, left : left + 5] = 255
    return page if channels == 1 else np.dstack([page] * channels)


def measure(page: np.ndarray, seed: tuple[int, int], options: dict) -> list[float]:
    color = 128 if page.ndim == 2 else (255, 99, 71)
    plain = cv2.floodFill(page.copy(), None, seed[::-1], color)[1]
    assert np.array_equal(plain, paint.bucket(page, seed, color))
    assert (plain != page).any(axis=tuple(range(2, page.ndim))).mean() > 0.9
    if options.get("gap"):
        other = CORNER if seed == SEED else SEED
        assert np.array_equal(paint.bucket(page, seed, color, **options)[other], page[other])
    return in_turns(
        lambda: paint.bucket(page, seed, color, **options),
        lambda: cv2.floodFill(page.copy(), None, seed[::-1], color),
    )


def speckle() -> list[str]:
    """A fifth of the pixels are ink, so nearly every way through is a gap."""
    page = (1 - workloads.noise((HEIGHT, WIDTH), 0.2)) * 255
    page[:9, :9] = 255
    ours, theirs = in_turns(
        lambda: paint.bucket(page, CORNER, 128, gap=6),
        lambda: cv2.floodFill(page.copy(), None, CORNER, 128),
        rounds=5,
    )
    return ["one pocket in speckle", "`gap=6`", "", shown(ours, theirs)]


def shown(ours: float, theirs: float) -> str:
    return f"{duration(ours)}, {ours / theirs:.2f}"


def speed() -> str:
    rows, pages = [], (drawing(3), drawing(1))
    for area, seed, options in (
        ("everything", SEED, {}),
        ("one shape", SEED, {"gap": 6}),
        ("around the shapes", CORNER, {"gap": 6}),
        ("one shape", SEED, {"gap": 20}),
        ("one shape", SEED, {"gap": 6, "antialias": True}),
        ("around the shapes", CORNER, {"gap": 6, "antialias": True}),
    ):
        words = ", ".join(f"`{key}={value}`" for key, value in options.items()) or "none"
        rows.append([area, words, *(shown(*measure(page, seed, options)) for page in pages)])
    return table(["Painted", "Options", "RGB", "Grey"], [*rows, speckle()])
