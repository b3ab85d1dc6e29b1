"""`label`, `remove-small`, `keep-largest`, `sieve`, and `holes --islands`."""

import re
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
import rasterio
import zarr
from formats.maps.test_maps import N, cells, save
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasterio import Affine

import floodplane as fp
from floodplane._chunked import lazy

CLASSES = np.array([[1, 1, 0, 2, 2, 2], [1, 0, 0, 2, 1, 2], [0, 0, 2, 0, 2, 2]], np.uint8)
NOISE = np.random.default_rng(0).integers(0, 3, (40, 50), np.uint8)


def test_label_reports_pieces_and_writes_their_table(cli):
    np.save("in.npy", CLASSES)
    assert cli.report("label in.npy -o out.npy --table t.csv")["pieces"] == 4
    assert_array_equal(np.load("out.npy"), fp.label(CLASSES))
    expected = pd.DataFrame(fp.measure(CLASSES))
    pd.testing.assert_frame_equal(pd.read_csv("t.csv"), expected, check_dtype=False)
    assert cli("label in.npy -o out.png").err.startswith(
        "labelled 4 pieces covering 12 cells; wrote"
    )
    assert_array_equal(Image.open("out.png"), fp.label(CLASSES))
    assert cli.report("label in.npy --background none")["pieces"] == 6


@pytest.mark.parametrize("image", [NOISE, 0 * NOISE, NOISE + 1, NOISE > 0, NOISE.cumsum(1) / 2])
@pytest.mark.parametrize(
    "command",
    [
        "label",
        "label --background none --wrap 0",
        "label --above 1 --connectivity 8",
        "label --nodata 1",
        "label --background 0.3",
        "remove-small --max-size 3",
        "remove-small --max-size 0 --background 1",
        "remove-small --max-size 3mm^2",
        "keep-largest",
        "keep-largest --count 2 --axes 1 --nodata 1",
    ],
)
def test_a_streamed_store_gives_what_a_loaded_file_does(cli, monkeypatch, command, image):
    monkeypatch.setattr(lazy, "BLOCK_BYTES", 1)
    np.save("in.npy", image)
    zarr.create_array("in.zarr", data=image, chunks=(16, 30))
    loaded, streamed = (cli.run(command, f"in.{x} -o out.{x} --json") for x in ("npy", "zarr"))
    assert (loaded.status, loaded.out) == (streamed.status, streamed.out)
    said = [re.sub(r"such as \S+ and \S+", "", run.err) for run in (loaded, streamed)]
    assert said[0].replace(".npy", ".zarr") == said[1]
    if not loaded.status:
        expected, found = np.load("out.npy"), zarr.open_array("out.zarr")[...]
        if command.startswith("label"):
            assert_array_equal(np.unique(found), np.unique(expected))
            found = fp.label(found, wrap=(0,) * ("wrap" in command), connectivity=8)
            found = found.astype(expected.dtype)
        assert_array_equal(found, expected, strict=True)


def test_the_table_of_a_streamed_store_describes_its_labels(cli, monkeypatch):
    monkeypatch.setattr(lazy, "BLOCK_BYTES", 1)
    zarr.create_array("in.zarr", data=NOISE, chunks=(7, 9))
    cli("label in.zarr -o out.zarr --table t.csv")
    labels, table = zarr.open_array("out.zarr")[...], pd.read_csv("t.csv")
    assert_array_equal(table["cells"], np.bincount(labels.ravel())[1:])
    assert_array_equal(np.append(0, table["value"])[labels], NOISE)


def test_a_volume_is_measured_in_its_own_units(cli):
    image = nibabel.Nifti1Image(np.stack([CLASSES, 0 * CLASSES], -1), np.diag([2, 2, 3, 1]))
    image.header.set_xyzt_units("mm")
    image.header.set_slope_inter(10, 0)
    nibabel.save(image, "in.nii.gz")
    cli("label in.nii.gz -o out.nii.gz --table t.csv")
    table = pd.read_csv("t.csv")
    assert table["volume"].tolist() == [36, 84, 12, 12]
    assert table["value"].tolist() == [10, 20, 10, 20]
    assert_array_equal(nibabel.load("out.nii.gz").get_fdata()[..., 0], fp.label(CLASSES))
    assert cli.cells("remove-small in.nii.gz --max-size 36mm^3") == 5


def test_areas_in_degrees_follow_the_latitude(cli):
    place = {"crs": "EPSG:4326", "transform": Affine(1, 0, 0, 0, -20, 80)}
    with rasterio.open("in.tif", "w", "GTiff", 6, 3, 1, dtype="uint8", **place) as file:
        file.write(CLASSES, 1)
    report = cli.report("label in.tif --table t.csv")
    areas = pd.read_csv("t.csv")["area"]
    assert_allclose(areas.sum(), report["area"])
    assert areas[2] < areas[3]


def test_a_table_holds_colours_and_symbols_as_they_are_typed(cli):
    Image.fromarray(np.uint8([[255] * 3, [255, 0, 0], [0, 0, 9]])[CLASSES]).save("in.png")
    cli("label in.png --background white --table t.csv")
    assert pd.read_csv("t.csv")["value"].tolist() == ["255,0,0", "0,0,9"] * 2
    Path("in.txt").write_text("X.O\nX..\n")
    assert cli("label in.txt --background . --table t.csv").out.split() == ["102", "100"]
    assert pd.read_csv("t.csv")["value"].tolist() == ["X", "O"]
    np.save("in.npy", np.zeros((3, 2, 2), np.uint8))
    cli("label in.npy --channel-axis 0 --table t.csv")
    assert pd.read_csv("t.csv").empty


def test_the_preview_tells_labels_apart(cli):
    np.save("in.npy", np.indices((8, 10)).sum(axis=0) % 2)
    cli("label in.npy --preview p.png")
    colors = np.unique(np.reshape(Image.open("p.png"), (-1, 3)), axis=0).astype(int)
    distances = abs(colors[:, None] - colors).max(axis=-1)
    assert len(colors) == 41
    assert np.sort(distances)[:, 1].min() >= 16


def test_measurements_are_refused(cli):
    np.save("in.npy", np.random.default_rng(0).random((40, 40)))
    assert "make a mask with --above" in cli.refusal("label in.npy --json")
    assert "hint" not in cli("label in.npy --json --above 0.7").err


def test_sieve_leaves_nodata(cli):
    save("in.tif", [[0, 0, 0, 5, N, 7], [0, 3, 0, N, 4, N]], "int16", nodata=N)
    assert cli.cells("sieve in.tif -o out.tif --max-size 1") == 2
    assert cells("out.tif").tolist() == [[0, 0, 0, 0, N, 7], [0, 0, 0, N, 4, N]]
    assert "nothing changed" in cli("sieve out.tif --max-size 1 --json").err
    assert "--max-size" in cli.refusal("sieve in.tif -o out.tif")


def test_sieve_keeps_a_palette(cli):
    picture = Image.fromarray(CLASSES, "P")
    picture.putpalette([9, 9, 9, 255, 0, 0, 255, 0, 0])
    picture.save("in.png")
    cli("sieve in.png -o out.png --max-size 1")
    assert Image.open("out.png").getpalette() == picture.getpalette()
    assert_array_equal(Image.open("out.png"), fp.sieve(CLASSES, 1))


@pytest.mark.parametrize(("islands", "changed"), [("stop", 0), ("keep", 2), ("cover", 3)])
def test_islands(cli, islands, changed):
    row = np.array([1, 0, 2, 0, 1])
    zarr.create_array("in.zarr", data=row, chunks=(2,))
    assert cli.cells("holes in.zarr -o out.zarr --labels --islands", islands) == changed
    assert_array_equal(zarr.open_array("out.zarr"), fp.fill_label_holes(row, islands=islands))
    assert "go with --labels" in cli.refusal("holes in.zarr --json --islands keep")


def test_real_files(cli, data):
    organs = data / "labels/organs.nii.gz"
    assert cli.report("label", organs, "--connectivity 26")["pieces"] == 76
    assert cli.cells("keep-largest", organs) == 3399
    assert cli.cells("remove-small", organs, "--max-size 10") == 55
    assert cli.cells("sieve", data / "landcover/nlcd.tif", "--max-size 9") == 89940


@pytest.mark.parametrize(
    ("pieces", "dtype"), [(0, "u1"), (255, "u1"), (256, "u2"), (65535, "u2"), (65536, "i4")]
)
def test_labels_are_stored_in_the_smallest_dtype(cli, pieces, dtype):
    np.save("in.npy", stripes := np.arange(2 * pieces + 1) % 2)
    assert cli.report("label in.npy -o out.npy")["pieces"] == pieces
    assert_array_equal(np.load("out.npy"), fp.label(stripes).astype(dtype), strict=True)


@pytest.mark.parametrize(
    "command",
    [
        "label --above 0.5",
        "depressions",
        "flood --from border --high 0.7 --depth depth.npy",
        "watershed --height 0.2",
        "distance --from border --high 0.7",
    ],
)
@pytest.mark.parametrize("order", "CF")
def test_a_report_that_is_counted_in_slabs(cli, monkeypatch, command, order):
    np.save("in.npy", np.random.default_rng(0).random((9, 20, 30)).copy(order))
    whole = cli.report(command, "in.npy")
    monkeypatch.setattr("floodplane._cli.tally.SLAB_CELLS", 700)
    assert cli.report(command, "in.npy") == whole
