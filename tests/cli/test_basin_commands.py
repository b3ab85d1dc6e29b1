"""`watershed`, `extrema`, `split`, `distance` and `path` on files."""

from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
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
    assert "there is no way" in run.err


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
