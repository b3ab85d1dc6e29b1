"""Draw examples/drawing.png, and the pictures of docs/paint.md from it."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont

from floodplane import paint

ROOT = Path(__file__).parents[2]
SIDE, FINE, PEN = 288, 6, 2.6
INK, MARGIN = (28, 30, 48), 12

# Each stroke is a chain of cubic Bezier curves. Their ends do not quite meet, as in a sketch.
STROKES = [
    [(37, 141), (62, 84), (150, 66), (206, 134)],  # back
    [(34, 150), (60, 206), (150, 218), (208, 152)],  # belly
    [(206, 134), (222, 112), (240, 92), (268, 84), (256, 110), (252, 126), (246, 139)],  # tail
    [(208, 152), (224, 176), (242, 194), (268, 202), (258, 182), (252, 164), (246, 147)],
    [(206, 134), (209, 138), (209, 141), (209, 145)],
    [(37, 141), (41, 144), (44, 145), (49, 146), (44, 148), (40, 149), (34, 150)],  # mouth
    [(100, 88), (112, 52), (150, 38), (190, 44), (172, 60), (168, 78), (172, 98)],  # fins
    [(112, 203), (120, 226), (142, 240), (166, 240), (156, 224), (154, 210), (156, 192)],
    [(88, 97), (104, 124), (104, 160), (88, 186)],  # stripes
    [(116, 91), (134, 122), (134, 166), (116, 197)],
    [(144, 92), (160, 122), (160, 162), (146, 189)],
    [(170, 109), (181, 130), (181, 156), (172, 180)],
    [(224, 135), (228, 128), (234, 121), (240, 116)],  # rays
    [(225, 153), (229, 160), (235, 166), (241, 171)],
    [(132, 76), (138, 66), (146, 58), (156, 54)],
    [(0, 262), (50, 240), (90, 268), (140, 266)],  # sand
    [(148, 266), (200, 264), (240, 238), (288, 254)],
]
BUBBLES = [(38, 84, 9), (58, 52, 13), (32, 24, 7)]
EYE = (68, 131)

WATER, SAND, ORANGE, CREAM, RED = "#8fd8e8", "#f2d492", "#ff8c42", "#fff1d6", "#e8483f"
FILLS = [
    ((160, 70), ORANGE),
    ((145, 112), CREAM),
    ((145, 145), ORANGE),
    ((145, 168), CREAM),
    ((145, 192), ORANGE),
    ((143, 228), RED),
    ((60, 165), RED),
    ((215, 140), RED),
    ((278, 60), SAND),
    ((10, 200), WATER),
]


def curve(controls: list[tuple[int, int]]) -> np.ndarray:
    t = np.linspace(0, 1, 300)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([weights @ controls[i : i + 4] for i in range(0, len(controls) - 1, 3)])


def drawing() -> Image.Image:
    fine = Image.new("RGB", (SIDE * FINE,) * 2, "white")
    pen = ImageDraw.Draw(fine)
    turns = np.linspace(0.3, 2 * np.pi + 0.3, 400)
    circle = np.stack([np.cos(turns), np.sin(turns)], axis=1)
    rings = [(x, y) + radius * circle for x, y, radius in [*BUBBLES, (*EYE, 9)]]
    for point in np.vstack([*map(curve, STROKES), *rings]):
        pen.circle((FINE * point).tolist(), FINE * PEN / 2, INK)
    pen.circle([FINE * (EYE[0] - 1), FINE * EYE[1]], FINE * 4, INK)
    return fine.reduce(FINE)


def colored(image: Image.Image, **options: int) -> Image.Image:
    for seed, color in FILLS:
        image = paint.bucket(image, seed, color, **options)
    return image


def scanned(lines: Image.Image) -> Image.Image:
    """As if in pencil, on uneven paper with dark grains."""
    rng, shape = np.random.default_rng(1), (SIDE, SIDE)
    ink = (1 - np.asarray(lines.convert("L")) / 255) * rng.uniform(0.7, 1, shape)
    paper = rng.normal(244, 4, shape) - 45 * (rng.random(shape) < 0.01)
    return Image.fromarray((paper * (1 - ink)).clip(0, 255).astype(np.uint8)).convert("RGB")


def strip(name: str, panels: dict[str, Image.Image]) -> None:
    width = len(panels) * (SIDE + MARGIN) + MARGIN
    sheet = Image.new("RGB", (width, SIDE + 2 * MARGIN + 26), INK)
    for place, (caption, panel) in enumerate(panels.items()):
        left = MARGIN + place * (SIDE + MARGIN)
        sheet.paste(panel.resize((SIDE, SIDE), Image.Resampling.NEAREST), (left, MARGIN))
        middle = (left + SIDE // 2, SIDE + MARGIN + 19)
        ImageDraw.Draw(sheet).text(middle, caption, "white", ImageFont.load_default(16), "mm")
    sheet.save(ROOT / "docs" / "images" / name, optimize=True)


def on_dark(cutout: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", cutout.size, "#12395c"), cutout)


def main() -> None:
    lines = drawing()
    lines.save(ROOT / "examples" / "drawing.png", optimize=True)
    strip(
        "bucket.png",
        {
            "A sketch with gaps": lines,
            "A plain fill leaks": paint.bucket(lines, (143, 228), RED),
            "gap=6, antialias=True": colored(lines, gap=6, antialias=True),
        },
    )

    tail = (200, 76, 272, 148)
    navy = [paint.bucket(lines, (143, 228), "#2455b0", gap=6, antialias=on) for on in (False, True)]
    panels = zip(
        ("The tail, enlarged", "gap=6", "gap=6, antialias=True"), (lines, *navy), strict=True
    )
    strip("antialias.png", {caption: panel.crop(tail) for caption, panel in panels})

    fish = lines
    for seed, color in FILLS[:-2]:
        fish = paint.bucket(fish, seed, color, gap=6, antialias=True)
    head = (12, 36, 156, 180)
    strip(
        "background.png",
        {
            "On white, enlarged": fish.crop(head),
            "antialias=False": on_dark(paint.remove_background(fish, antialias=False)).crop(head),
            "remove_background": on_dark(paint.remove_background(fish)).crop(head),
        },
    )

    scan, flats = scanned(lines), Image.new("RGB", lines.size, "white")
    for seed, color in FILLS:
        flats = paint.bucket(scan, seed, color, onto=flats, tolerance=30, gap=6, grow=2, specks=20)
    together = ImageChops.multiply(flats, scan)
    strip("layers.png", {"A pencil scan": scan, "The layer": flats, "Together": together})

    fish.save(file := io.BytesIO(), "JPEG", quality=75)
    jpeg = Image.open(file)
    strip(
        "cutout.png",
        {
            "A JPEG": jpeg,
            "tolerance=10": on_dark(paint.remove_background(jpeg, tolerance=10)),
            'tolerance="auto"': on_dark(paint.remove_background(jpeg, tolerance="auto")),
        },
    )


if __name__ == "__main__":
    main()
