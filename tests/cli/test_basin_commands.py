"""The commands for basins and distances, on files."""

import json
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import shapely
import zarr
from numpy.testing import assert_array_equal
from PIL import Image

import floodplane as fp

MAZE = "#######\n#S#   #\n# # # #\n#   #E#\n#######\n"
RIDGE = np.uint8([[1, 2, 9, 3, 1, 2, 1]] * 2)


def test_real_files(cli, data):
    assert cli.report("split --above 0", data / "labels/dsb2018_nuclei_mask2d.tif")["pieces"] == 123
    assert cli.report("extrema --height 40", data / "microscopy/nuclei_dna.tif")["pieces"] == 301
    face = "--from border --border-axes 0 --border-ends first --high 0 -o far.npy"
    assert cli.cells("distance", face, data / "microscopy/electrode.tif") == 7540549
    assert np.load("far.npy")[-1].min() == 281


def test_the_seeds_of_a_watershed(cli):
    np.save("a.npy", RIDGE)
    np.save("labels.npy", np.uint16([[900, 0, 0, 0, 4, 0, 0], [0] * 7]))
    Image.fromarray(np.uint8(255) * (np.load("labels.npy") > 0)).save("mask.png")
    for flags, row in {
        "--seeds labels.npy": [900, 900, 900, 4, 4, 4, 4],
        "--seeds mask.png": [1, 1, 1, 2, 2, 2, 2],
        "--at 0,6 --at 0,0": [2, 2, 2, 1, 1, 1, 1],
        "--height 2": [1, 1, 1, 2, 2, 2, 2],
        "--height 0": [1, 1, 1, 2, 2, 2, 3],
    }.items():
        report = cli.report("watershed a.npy -o out.npy", flags)
        assert (np.load("out.npy")[0].tolist(), report["pieces"]) == (row, len(set(row)))
    assert "give one of" in cli.refusal("watershed a.npy --json --height 1 --at 0,0")


def test_a_table_of_peaks_has_their_heights(cli):
    np.save("a.npy", RIDGE)
    cli("extrema a.npy --table t.csv")
    assert pd.read_csv("t.csv")[["label", "cells", "max"]].values.tolist() == [[1, 2, 9], [2, 2, 2]]


def test_distances_are_in_the_files_unit(cli):
    nibabel.save(nibabel.Nifti1Image(np.ones((4, 3, 2), "u1"), np.diag([2, 3, 5, 1])), "a.nii")
    run = cli("distance a.nii -o far.nii --at 0,0,0 --json")
    assert '"max_distance": 17.0' in run.out
    assert "up to 17 mm away" in run.err
    assert cli.cells("distance a.nii --at 0,0,0 --max-distance 3") == 3
    assert cli.report("path a.nii --map 0,0,0 --to 6,6,5")["length"] == 17
    assert fp.distance(fp.open("a.nii"), (0, 0, 0), spacing=1).values.max() == 6


def test_a_text_maze(cli):
    Path("maze.txt").write_text(MAZE)
    run = cli("path maze.txt --at 1,1 --to 3,5 --boundary # --value o")
    assert run.out == "#######\n#o#ooo#\n#o#o#o#\n#ooo#o#\n#######\n"
    assert run.err == "passed 11 cells over a length of 10\n"
    run = cli("path maze.txt --at 1,1 --to 0,0 --boundary # --json")
    assert '"length": null' in run.out
    assert "there is no path" in run.err


def test_a_picture_of_a_maze_with_costs(cli):
    Image.new("RGB", (3, 3), "white").save("a.png")
    np.save("cost.npy", [[1, 9, 1], [1, 9, 1], [1, 1, 1]])
    line = "path a.png --xy 0,0 --to 2,0 --cost cost.npy --preview p.png -o"
    assert cli.report(line, "red.png --value red")["length"] == pytest.approx(6)
    cli(line, "mask.png")
    assert_array_equal(Image.open("mask.png"), 255 * (np.load("cost.npy") == 1))
    assert_array_equal(
        np.asarray(Image.open("red.png"))[..., 1], 255 - np.asarray(Image.open("mask.png"))
    )


def save_map(name, cells, system="EPSG:32633", corner=(5e5, 5e6), side=10, **options):
    place = rasterio.Affine(side, 0, corner[0], 0, -side, corner[1])
    shape = cells.shape[::-1]
    with rasterio.open(
        name, "w", "GTiff", *shape, 1, system, place, cells.dtype, **options
    ) as file:
        file.write(cells, 1)


def test_straight_distances_with_units_and_nodata(cli):
    labels = np.uint8([[0, 0, 0, 5, 0, 255, 0, 0, 2, 2, 2, 2]])
    save_map("a.tif", labels.repeat(2, 0), nodata=255)
    line = "expand a.tif -o grown.tif --distance 0.02km --table t.csv"
    assert cli.cells(line) == 10
    with rasterio.open("grown.tif") as file:
        assert file.read(1)[0].tolist() == [0, 5, 5, 5, 5, 255, 2, 2, 2, 2, 2, 2]
    assert pd.read_csv("t.csv")[["value", "area"]].values.tolist() == [[2, 1200], [5, 800]]
    run = cli("distance-transform a.tif -o far.tif --max-distance 30m")
    assert "measured 8 cells (800 m^2) up to 30 m away" in run.err
    far = fp.open("far.tif").values[0]
    assert far.tolist() == [0, 0, 0, 10, 0, None, 0, 0, 10, 20, 30, np.inf]
    assert "neither a number" in cli.refusal("expand a.tif -o x.tif --distance 5parsecs")
    assert "no unit" in cli.refusal("expand a.tif -o x.tif --distance 5m --spacing 2")
    np.save("a.npy", labels)
    assert "no size" in cli.refusal("expand a.npy -o x.npy --distance 5um")


def test_straight_distances_stream_from_store_to_store(cli, monkeypatch):
    monkeypatch.setattr("floodplane._chunked.lazy.BLOCK_BYTES", 1)
    labels = np.zeros((40, 50), np.uint16)
    labels[3, 4], labels[30:38, 11:45] = 9, 2
    zarr.create_array("a.zarr", data=labels, chunks=(16, 16))
    cli("expand a.zarr -o grown.zarr")
    assert_array_equal(zarr.open("grown.zarr"), fp.expand_labels(labels))
    cli("distance-transform a.zarr -o far.zarr --background 9")
    assert_array_equal(zarr.open("far.zarr"), fp.distance_transform(labels, background=9))
    where = np.zeros(labels.shape, bool)
    where[14:18, 14:18] = True
    zarr.create_array("where.zarr", data=where, chunks=(16, 16))
    run = cli("watershed a.zarr -o basins.zarr --where where.zarr --at 15,15 --at 0,0")
    assert "the seed at 0,0 lies on a wall" in run.err


def test_a_small_map_in_degrees_has_the_sides_of_its_middle(cli):
    cells = np.ones((5, 11), np.uint8)
    cells[:, 0] = 0
    save_map("a.tif", cells, "EPSG:4326", (10, 60.025), 0.01)
    metres = pyproj.Geod(ellps="WGS84").inv(10.005, 60, 10.105, 60)[2]
    assert cli.report("distance-transform a.tif")["max_distance"] == pytest.approx(metres, 1e-4)
    assert cli.report("split a.tif")["pieces"] == 1
    save_map("b.tif", cells, "EPSG:4326", (10, 60), 5)
    assert "--spacing" in cli.refusal("split b.tif --json")


def test_paths_as_lines(cli):
    cells = np.zeros((5, 11), np.uint8)
    cells[4, 4] = 1
    save_map("a.tif", cells, "EPSG:4326", (10, 60.025), 0.01)
    report = cli.report("path a.tif --at 2,0 --to 2,10 --to 0,0 --to 4,4 -o ways.geojson")
    east, north = pyproj.Geod(ellps="WGS84").inv(
        [10.005] * 2, [60] * 2, [10.105, 10.005], [60, 60.02]
    )[2]
    assert report["lengths"] == [pytest.approx(east, 1e-4), pytest.approx(north, 1e-4), None]
    features = json.loads(Path("ways.geojson").read_text())["features"]
    ends = [feature["geometry"]["coordinates"][-1] for feature in features[:2]]
    assert np.allclose(ends, [[10.105, 60], [10.005, 60.02]])
    assert features[2]["geometry"] is None
    cli("path a.tif --at 2,0 --to 2,0 -o way.gpkg")
    assert "leave it out" in cli.refusal("path a.tif --at 2,0 --to 2,1 -o way.gpkg --value 3")


def test_a_line_is_cut_where_it_wraps():
    table = fp.measure_paths(np.zeros((3, 9)), (1, 1), [(1, 8)], wrap=1, columns=["geometry"])
    assert shapely.get_num_geometries(table["geometry"][0]) == 2
    assert table["geometry"][0].length == table["length"][0] == 2


def test_symbols_name_the_ends(cli):
    Path("maze.txt").write_text(MAZE)
    assert cli("path maze.txt --at S --to E --boundary #").out.count("*") == 11
    assert "--boundary '#'" in cli("path maze.txt --at S --to E").err.replace('"', "'")
    assert "no cell has" in cli.refusal("path maze.txt --at S --to X")
    assert "cells have that symbol" in cli.refusal("path maze.txt --at # --to E")
    np.save("a.npy", RIDGE)
    assert "not symbols" in cli.refusal("path a.npy --json --at S --to E")


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--to 2,2 --boundary 9", "the end, whose cell is 0, is shut in; --connectivity full"),
        ("--to 1,2 --high 5", "the end, whose cell is 9, is on a wall; widen"),
        ("--to 2,2 --low 0 --where open.npy", "--where"),
        ("--to 1,0 --axes 1", "different slices"),
        ("--to 1,2 --cost cost.npy", "--cost"),
    ],
)
def test_the_hint_names_the_end_that_is_shut_in(cli, flags, advice):
    cells = np.uint8([[0, 0, 0], [0, 0, 9], [0, 9, 0]])
    np.save("a.npy", cells)
    np.save("open.npy", cells == 0)
    np.save("cost.npy", np.where(cells, np.inf, 1))
    assert advice in cli("path a.npy --json --at 0,0", flags).err


def test_a_lossy_boundary_needs_a_tolerance(cli):
    maze = np.full((30, 30, 3), 255, np.uint8)
    maze[14:17, :25], maze[:4, :4] = 0, (255, 0, 0)
    Image.fromarray(maze).save("a.jpg", quality=70)
    line = "path a.jpg --xy 0,0 --to 0,29 --boundary black"
    assert "--tolerance 80" in cli.refusal(line, "--json")
    assert cli.report(line, "--tolerance 80")["length"] == 79
    assert cli.cells("flood a.jpg --xy 0,0 --boundary black --tolerance 80") == 825
    Image.fromarray(maze[..., 0]).save("grey.png")
    assert cli.cells("flood grey.png --xy 0,0 --boundary navy --tolerance 130") == 825


def test_the_nearest_by_cost_and_by_labels(cli):
    np.save("cost.npy", [[1, 1, 1, 1, 9, 1]])
    np.save("seeds.npy", np.uint8([[7, 0, 0, 0, 0, 3]]))
    cli("nearest cost.npy -o out.npy --seeds seeds.npy --cost cost.npy")
    assert np.load("out.npy").tolist() == [[7, 7, 7, 7, 3, 3]]
    cli("nearest cost.npy -o out.npy --seeds seeds.npy")
    assert np.load("out.npy").tolist() == [[7, 7, 7, 7, 0, 3]]
    assert "either --seeds" in cli.refusal("nearest cost.npy --json")


def test_crowns_and_a_catchment(cli):
    np.save("a.npy", RIDGE)
    cli("watershed a.npy -o out.npy --kind max --height 0 --above 1 --table t.csv")
    assert np.load("out.npy")[0].tolist() == [0, 1, 1, 1, 0, 2, 0]
    assert pd.read_csv("t.csv")["max"].tolist() == [9, 2]
    cli("watershed a.npy -o out.npy --at 0,4 --at 1,4 --from border --border-axes 1")
    assert np.load("out.npy")[0].tolist() == [0, 0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize("labels", [(3e9, 4e9), (1.2, 1.4)])
def test_seeds_in_floats_must_be_whole(cli, labels):
    np.save("a.npy", np.zeros((1, 2)))
    np.save("seeds.npy", [labels])
    assert "must be whole" in cli.refusal("watershed a.npy --seeds seeds.npy -o out.npy")
