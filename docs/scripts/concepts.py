"""Draw the small grids of docs/concepts.md, each from a real call."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import floodplane as fp

IMAGES = Path(__file__).resolve().parent.parent / "images"
OPEN, WALL, REGION = (1, 1, 1), (0.25, 0.27, 0.3), (0.55, 0.78, 0.96)


def grid(text):
    return np.array([[int(symbol) for symbol in row.replace(".", "0")] for row in text.split()])


def draw(name, panels):
    """A panel is a title, the numbers, the cells to colour, and a seed or None."""
    figure = Figure(figsize=(2.2 * len(panels), 1.95), layout="constrained")
    for axes, (title, numbers, region, seed) in zip(
        figure.subplots(1, len(panels)), panels, strict=True
    ):
        is_mask = numbers.max() <= 1
        colors = np.where((numbers == 1)[..., None] & is_mask, WALL, OPEN)
        axes.pcolormesh(np.where(region[..., None], REGION, colors), edgecolor="0.7", linewidth=0.5)
        for (row, column), number in np.ndenumerate(numbers):
            if number and not is_mask:
                axes.text(column + 0.5, row + 0.5, number, ha="center", va="center", size=9)
        if seed:
            axes.plot(
                seed[1] + 0.5, seed[0] + 0.5, "o", color="#d9412b", mfc="none", ms=14, mew=1.5
            )
        axes.set_title(title, family="monospace", size=8.5)
        axes.set(aspect=1, ylim=(len(numbers), 0))
        axes.axis("off")
    figure.savefig(IMAGES / f"{name}.png", dpi=100)


def arguments(options):
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def floods(image, seed, *options):
    return [(arguments(each), image, fp.flood(image, seed, **each), seed) for each in options]


def change(function, image, shows_result=False, **options):
    result = function(image, **options)
    title = f"{function.__name__}\n{arguments(options)}"
    return title, result if shows_result else image, result != image, None


walls = grid("..1..1. ..1..1. .1...1. 1....11 111111.")
draw(
    "connectivity",
    floods(walls, (1, 0), {"connectivity": 4}, {"connectivity": 8}, {"wrap": 1}, {"axes": 1}),
)

ramp = grid("2345678 2349567 1239456 2999945 2219134")
neighbor = fp.flood(ramp, (1, 1), tolerance=1, compare="neighbor")
rules = floods(ramp, (1, 1), {"tolerance": 1}, {"low": 1, "high": 5}, {"boundary": 9})
rules.insert(1, ("tolerance=1,\ncompare='neighbor'", ramp, neighbor, (1, 1)))
draw("rules", rules)

rings = grid("111.11. 1.11..1 1111..1 ...1111 .1.....")
labels = grid("4444477 4.44..7 4444477 ..55... .......")
draw(
    "holes",
    [
        change(fp.fill_holes, rings),
        change(fp.fill_holes, rings, connectivity=8),
        change(fp.fill_label_holes, labels, shows_result=True),
        change(fp.clear_border, labels),
    ],
)
