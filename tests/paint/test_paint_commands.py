"""`floodplane background`, and `--gap` and `--antialias` on `floodplane fill`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from floodplane import paint
from floodplane._cli import main

DRAWING = Path(__file__).parents[2] / "examples" / "drawing.png"
TAIL = (143, 228)
FILL = "--xy 228,143 --value tomato"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DRAWING, "in.png")

    def run(line, status=0):
        capfd.readouterr()
        assert main(line.split()) == status
        return capfd.readouterr()

    return run


def rgba(image):
    return np.asarray(image.convert("RGBA"))


def read(name):
    with Image.open(name) as image:
        return image.copy()


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("antialias", [False, True])
def test_fill_is_the_bucket(run, mode, antialias):
    read("in.png").convert(mode, dither=Image.Dither.NONE).save("in.png")
    flag = "--antialias" * antialias
    printed = run(f"fill in.png -o out.png {FILL} --gap 7 --tolerance 0 {flag} --json")
    expected = paint.bucket(read("in.png"), TAIL, "tomato", gap=7, antialias=antialias)
    assert np.array_equal(rgba(read("out.png")), rgba(expected))
    report = json.loads(printed.out)
    assert report["cells"] == (rgba(expected) != rgba(read("in.png"))).any(axis=-1).sum()
    assert not report["touches_border"]
    assert "leaked" not in printed.err


def test_sixteen_bits_and_channels_first(run):
    deep = np.asarray(read("in.png")).astype(np.uint16) * 257
    expected = paint.bucket(deep, TAIL, "tomato", gap=6, antialias=True)
    tifffile.imwrite("in.tif", deep, photometric="rgb")
    run(f"fill in.tif -o out.tif {FILL} --gap 6 --antialias")
    assert np.array_equal(tifffile.imread("out.tif"), expected)
    np.save("in.npy", np.moveaxis(deep, -1, 0))
    run(f"fill in.npy -o out.npy {FILL} --gap 6 --antialias --channel-axis 0")
    assert np.array_equal(np.load("out.npy"), np.moveaxis(expected, -1, 0))
    run("background in.tif -o out.tif --tolerance 30")
    assert np.array_equal(tifffile.imread("out.tif"), paint.remove_background(deep, tolerance=30))


def test_several_seeds_and_the_border(run):
    run(f"fill in.png -o out.png {FILL} --xy 165,60 --gap 6 --antialias")
    expected = read("in.png")
    for seed in (TAIL, (60, 165)):
        expected = paint.bucket(expected, seed, "tomato", gap=6, antialias=True)
    assert np.array_equal(rgba(read("out.png")), rgba(expected))
    run("fill in.png -o out.png --from border --low 250 --value navy --gap 6 --antialias")
    result = np.asarray(read("out.png"))
    assert result[0, 0].tolist() == result[-1, -1].tolist() == [0, 0, 128]
    assert result[TAIL].tolist() == [255] * 3


def test_gap_works_on_a_text_grid(run):
    Path("map.txt").write_text("....#....\n.........\n....#....\n....#....\n")
    printed = run("fill map.txt --at 0,0 --value + --gap 1")
    assert printed.out == "++++#....\n++++.....\n++++#....\n++++#....\n"


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_background_is_remove_background(run, mode):
    read("in.png").convert(mode, dither=Image.Dither.NONE).save("in.png", dpi=(300, 300))
    report = json.loads(run("background in.png -o out.png --json").out)
    result = read("out.png")
    assert (result.mode, round(result.info["dpi"][0])) == ("RGBA", 300)
    assert np.array_equal(result, paint.remove_background(read("in.png")))
    assert report["cells"] == (rgba(result)[..., 3] < 255).sum()
    assert "transparent already" in run("background out.png -o again.png").err


def test_background_of_every_real_picture(run, data):
    for path in [*(data / "pngsuite").glob("[bt]*.png"), data / "jpeg/Landscape_6.jpg"]:
        run(f"background {path} -o out.png")
        run(f"fill {path} -o out.png --at 0,0 --value teal --gap 2 --antialias")
        assert read("out.png").size in ((32, 32), (1800, 1200))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"fill in.png {FILL} --gap -1", "--gap"),
        (f"fill in.png {FILL} --gap 2 --wrap 1", "--wrap"),
        (f"fill in.png {FILL} --antialias --boundary black", "--boundary"),
        ("fill cube.npy --at 0,0,0 --value 1 --gap 2", "flat pictures"),
        ("fill floats.npy --at 0,0 --value 1 --antialias", "float64"),
        ("fill floats.npy --from nodata --high 1 --value 1 --gap 1", "nodata"),
        ("background cube.npy", "--channel-axis"),
        ("background floats.npy", "float64"),
        ("fill cmyk.tif --at 0,0 --value 1,2,3,4 --antialias", "CMYK"),
        ("background in.png --tolerance 8192", "255"),
    ],
)
def test_refusals(run, line, message):
    np.save("cube.npy", np.zeros((3, 3, 3), np.uint8))
    np.save("floats.npy", np.zeros((3, 3)))
    Image.new("CMYK", (3, 3)).save("cmyk.tif")
    assert message in run(f"{line} -o out.npy", status=2).err
    assert not Path("out.npy").exists()
