"""Channels, second files, missing values, sizes in units and many inputs."""

import json
import os
from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile
import zarr
from PIL import Image

import floodplane as fp


def ring(dtype="u1", value=1):
    """A square with a hole of 16 cells."""
    cells = np.zeros((32, 32), dtype)
    cells[4:-4, 4:-4] = value
    cells[10:14, 10:14] = 0
    return cells


STAINS = np.zeros((2, 32, 64), "u2")
STAINS[0, :, :32] = STAINS[1, :, 32:] = ring("u2", 500)


@pytest.fixture(params=["npy", "zarr"])
def form(request, monkeypatch):
    """Saves and loads arrays, as files that are loaded and as stores that stream."""
    monkeypatch.setattr("floodplane._chunked.lazy.BLOCK_BYTES", 0)

    class Form:
        suffix = request.param

        def save(self, name, cells):
            if self.suffix == "npy":
                np.save(f"{name}.npy", cells)
            else:
                zarr.create_array(f"{name}.zarr", data=cells, chunks=(12,) * cells.ndim)
            return f"{name}.{self.suffix}"

        def load(self, name):
            return np.load(f"{name}.npy") if self.suffix == "npy" else zarr.open(f"{name}.zarr")[:]

    return Form()


def test_two_stains(cli):
    tifffile.imwrite("in.ome.tif", STAINS, metadata={"axes": "CYX"})
    assert "--each-channel" in cli.refusal("holes in.ome.tif --above 100 --json")
    assert cli.cells("holes in.ome.tif --above 100 --channel 1 -o one.tif") == 16
    np.testing.assert_array_equal(tifffile.imread("one.tif"), fp.fill_holes(STAINS[1] > 0))
    assert cli.cells("holes in.ome.tif --above 100 --each-channel -o each.tif") == 32
    assert cli.cells("holes in.ome.tif --each-channel -o out.ome.tif --preview look.png") == 32
    with tifffile.TiffFile("out.ome.tif") as file:
        assert (file.is_ome, file.series[0].axes) == (True, "CYX")
        np.testing.assert_array_equal(file.asarray(), fp.fill_holes(STAINS, axes=(1, 2)))
    assert "it has 2 channels" in cli.refusal("holes in.ome.tif --channel 2 --json")
    assert "not both" in cli.refusal("holes in.ome.tif --channel 0 --each-channel --json")


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_channels_on_any_axis(cli, form, axis):
    source = form.save("in", np.moveaxis(STAINS, 0, axis))
    run = f"{source} -o out.{form.suffix} --channel-axis {axis}"

    def result():
        return np.moveaxis(form.load("out"), axis, 0)

    assert cli.cells("holes --channel -1", run) == 16
    np.testing.assert_array_equal(result(), [STAINS[0], fp.fill_holes(STAINS[1])])
    assert cli.report("holes --each-channel", run)["bbox"] == [[0, 2], [10, 14], [10, 46]]
    np.testing.assert_array_equal(result(), fp.fill_holes(STAINS, axes=(1, 2)))
    cli("flood --each-channel --xy 11,12 --wrap 1", run)
    expected = [fp.flood(stain, (12, 11), wrap=1) for stain in STAINS]
    np.testing.assert_array_equal(result(), expected)
    cli("flood --channel 0 --at 11,11", run)
    np.testing.assert_array_equal(form.load("out"), fp.flood(STAINS[0], (11, 11)))


def test_one_channel_of_a_picture_leaves_the_others(cli):
    rgb = np.stack([ring(value=200)] * 3, -1)
    Image.fromarray(rgb).save("in.png")
    cli("holes in.png -o out.png --channel 2")
    rgb[10:14, 10:14, 2] = 200
    np.testing.assert_array_equal(Image.open("out.png"), rgb)


def test_below_and_between(cli, form):
    source = form.save("in", 9 - ring(value=5) - 3 * (np.arange(32) > 11).astype("u1"))
    assert cli.cells("holes --below 5", source) == 16
    assert cli.cells("holes --below 300", source) == 0
    assert cli.cells("clear-border --above 4 --below 7", source) == (32 * 20 - 24 * 16)
    assert "the mask is empty" in cli("holes --below 0 --json", source).err


def test_seeds_and_walls_from_files(cli, form):
    cells, seeds, where = ring(), np.zeros((32, 32), "f4"), np.ones((32, 32), "u1")
    seeds[11, 11], seeds[0, 0], where[:, 12] = 0.5, np.nan, 0
    source, out = form.save("in", cells), f"-o out.{form.suffix}"
    assert cli.cells("flood", source, "--seeds", form.save("seeds", seeds)) == 16
    Image.fromarray(where * 255).convert("RGBA").save("where.png")
    cli("fill --value 7 --where where.png --at 0,0", source, out, "--seeds", f"seeds.{form.suffix}")
    expected = fp.fill(cells, [(0, 0), (11, 11)], 7, where=where > 0)
    np.testing.assert_array_equal(form.load("out"), expected)
    message = cli.refusal("flood --json", source, "--seeds", form.save("small", seeds[1:]))
    assert "it has 31x32 cells, and the input has 32x32 cells" in message


def test_a_missing_value_that_the_file_does_not_declare(cli, form):
    cells = ring("i2")
    cells[9, 10] = -9999
    source = form.save("in", cells)
    assert cli.cells("holes --value 1", source) == 16
    assert cli.cells("holes --nodata -9999", source) == 0
    assert cli.cells("flood --nodata -9999 --from nodata --high 0", source) == 16
    assert cli.cells("flood --nodata -9999 --at 11,11 --high 0", source) == 16
    assert "--nodata 0.5: the cells are int16" in cli.refusal("holes --nodata 0.5 --json", source)


@pytest.mark.parametrize(
    ("size", "cells"),
    [("32", 32), ("31", 0), ("0.032mm^3", 32), ("0.0319 mm3", 0), ("3.2e7\N{MICRO SIGN}m³", 32)],
)
def test_a_size_in_the_files_units(cli, size, cells):
    volume = np.ones((6, 32, 32), "u1")
    volume[2:4, 10:14, 10:14] = 0
    nibabel.save(nibabel.Nifti1Image(volume, np.diag([0.1, 0.1, 0.1, 1])), "in.nii")
    assert cli.cells("holes in.nii --max-size", Path(size)) == cells
    assert "measured in mm^3" in cli.refusal("holes in.nii --json --max-size 5mm^2")
    assert "such as 5mm^3" in cli.refusal("holes in.nii --json --max-size 5mm")
    np.save("in.npy", volume)
    assert "not known" in cli.refusal("holes in.npy --json --max-size 5mm^3")


@pytest.mark.parametrize("workers", [1, 2])
def test_many_files(cli, workers):
    names = [f"{number}.png" for number in range(6)]
    for number, name in enumerate(names):
        Image.fromarray(ring(value=1 + number) * (number != 4)).save(name)
    Path("2.png").write_bytes(b"junk")
    run = cli.process("holes --output-dir new/out --json", f"--workers {workers}", *names)
    assert run.status == 2
    reports = [json.loads(line) for line in run.out.splitlines()]
    expected = [(name, 16 * (name != "4.png")) for name in names if name != "2.png"]
    assert [(report["file"], report["cells"]) for report in reports] == expected
    assert "floodplane: 2.png: it is not a PNG" in run.err
    assert "4.png: hint: nothing changed" in run.err
    assert sorted(path.name for path in Path("new/out").iterdir()) == [name for name, _ in expected]
    np.testing.assert_array_equal(Image.open("new/out/5.png"), fp.fill_holes(ring(value=6)))


def test_a_folder_of_label_files_keeps_each_ones_geometry(cli):
    labels = np.pad(np.pad([[[0]]], 1, constant_values=3).astype("u2"), 2)
    for side in (1, 2):
        nibabel.save(nibabel.Nifti1Image(labels, np.diag([side, 1, 1, 1])), f"{side}.nii.gz")
    run = cli("holes 1.nii.gz 2.nii.gz --labels --output-dir out --json")
    assert [json.loads(line)["volume"] for line in run.out.splitlines()] == [1, 2]
    for side in (1, 2):
        result = nibabel.load(f"out/{side}.nii.gz")
        assert (result.affine[0, 0], result.dataobj[3, 3, 3]) == (side, 3)
        assert result.get_data_dtype() == labels.dtype


def test_photographs_are_written_as_png_under_their_own_names(cli):
    Image.new("RGB", (8, 8), "white").save("shoe.jpg")
    cli("background shoe.jpg --output-dir out")
    with Image.open("out/shoe.png") as shoe:
        assert shoe.mode == "RGBA"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        pytest.param(
            "a/x.png a/X.png --output-dir out",
            "a/x.png and a/X.png would both be written",
            marks=pytest.mark.skipif(os.name == "nt", reason="there the two are one input"),
        ),
        ("a/x.png a/x.jpg --output-dir out", "would both be written"),
        ("a/x.png b/y.png -o out.png", "--output names one file"),
        ("a/x.png b/y.png --output-dir out --preview p.png", "--preview names one file"),
        ("a/x.png b/y.png", "--output-dir DIR"),
        ("- --output-dir out", "standard input"),
    ],
)
def test_many_files_are_refused_before_any_is_written(cli, command, cause):
    assert cause in cli.refusal("holes", command)
    assert not [*Path().iterdir()]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and descriptors")
class TestQuietFailures:
    def test_closed_standard_streams(self, cli):
        np.save("in.npy", ring())
        run = cli.process("holes in.npy --json", preexec_fn=lambda: os.close(1))
        assert (run.status, run.err) == (2, "floodplane: standard output: it is closed\n")
        run = cli.process("holes in.npy -o out.npy --json", preexec_fn=lambda: os.close(2))
        assert (run.status, json.loads(run.out)["cells"]) == (0, 16)
        np.testing.assert_array_equal(np.load("out.npy"), fp.fill_holes(ring()))

    def test_help_on_a_full_device(self, cli):
        run = cli.process(
            "--help", preexec_fn=lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1)
        )
        assert (run.status, run.err) == (
            2,
            "floodplane: standard output: no space left on device\n",
        )
