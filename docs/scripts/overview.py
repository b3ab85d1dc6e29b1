"""Draw the README's picture, which has one job from each field.

The retina is Mikael Häggström's photograph (CC0), from scikit-image's samples. The terrain is
Matplotlib's sample of the Jacksboro fault.
"""

import contextlib
import tempfile

import numpy as np
import paint
import recipes
from matplotlib import cbook, colormaps
from matplotlib.colors import LightSource
from PIL import Image, ImageDraw
from skimage import data, filters

import floodplane as fp


def picture(rgb):
    image = Image.fromarray((255 * rgb[..., :3]).astype("uint8"))
    return image.resize((paint.SIDE, paint.SIDE), Image.Resampling.LANCZOS)


def sketch():
    return paint.colored(paint.drawing(), gap=6, antialias=True)


def vessels():
    """Keep the faint ridges that are joined to strong ones: hysteresis thresholding."""
    eye = data.retina()[250:1100:2, 130:980:2] / 255
    ridges = filters.sato(eye[..., 1], sigmas=(1.5, 2.5))
    faint, strong = np.quantile(ridges, (0.82, 0.97))
    eye[fp.remove_small(fp.flood(ridges, ridges > strong, low=faint), 150)] = (0.6, 1, 0.95)
    return picture(eye)


def valley():
    ground = cbook.get_sample_data("jacksboro_fault_dem.npz")["elevation"][:, -344:].astype(float)
    lowest, level = np.unravel_index(ground.argmin(), ground.shape), 400
    wet = fp.flood(ground, lowest, high=level, connectivity=8)
    land = LightSource().shade(ground, colormaps["gist_earth"], vmin=-500, blend_mode="overlay")
    land[wet] = colormaps["Blues"](0.45 + (level - ground[wet]) / 300)
    return picture(land)


def maze():
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        recipes.make_maze()
        cells = np.asarray(fp.open("maze.png"))[6::12, 6::12]
    steps = fp.distance(cells, (1, 1))
    rgb = colormaps["YlGnBu"](0.7 * steps / steps[cells > 0].max())[..., :3]
    rgb[cells == 0] = np.divide(paint.INK, 180)
    image = Image.fromarray((255 * rgb).astype("uint8").repeat(24, 0).repeat(24, 1))
    line = 24 * fp.path(cells, (1, 1), (23, 23))[:, ::-1] + 12
    ImageDraw.Draw(image).line(line.ravel().tolist(), paint.RED, 9, "curve")
    return picture(np.asarray(image) / 255)


if __name__ == "__main__":
    panels = {
        "Colour line art": sketch(),
        "Trace blood vessels": vessels(),
        "Flood a valley": valley(),
        "Find the shortest path": maze(),
    }
    paint.strip("overview.png", panels)
