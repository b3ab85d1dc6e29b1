"""Flags, reports and messages, on arrays and text."""

import os
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import floodplane as fp
from floodplane._cli.tally import Tally
from floodplane._raster.raster_data import RasterData

NOISE = np.random.default_rng(3).integers(4, size=(9, 10, 11), dtype=np.uint8)
GRIDS = [
    ("", {}),
    ("--connectivity 18 --workers 2", {"connectivity": 18}),
    ("--connectivity full --axes 0,-1", {"connectivity": "full", "axes": (0, 2)}),
    ("--connectivity 1 --wrap 1,2", {"connectivity": 1, "wrap": (1, 2)}),
]


@pytest.mark.parametrize(("grid_flags", "grid"), GRIDS)
@pytest.mark.parametrize(
    ("flags", "rule"),
    [
        ("", {}),
        ("--tolerance 1", {"tolerance": 1}),
        ("--tolerance 1 --compare neighbor", {"tolerance": 1, "compare": "neighbor"}),
        ("--low 0.5 --high 2", {"low": 1, "high": 2}),
        ("--boundary 3", {"boundary": 3}),
    ],
)
def test_flood_and_fill_match_the_library(cli, flags, rule, grid_flags, grid):
    np.save("in.npy", NOISE)
    seeds = [(4, 4, 4), (1, -2, 3)]
    cli("flood in.npy -o mask.npy --at 4,4,4 --at 1,-2,3", flags, grid_flags)
    changed = cli.cells(
        "fill in.npy -o out.npy --at 4,4,4 --at 1,-2,3 --value 2", flags, grid_flags
    )
    assert np.array_equal(np.load("mask.npy"), fp.flood(NOISE, seeds, **rule, **grid))
    assert np.array_equal(np.load("out.npy"), fp.fill(NOISE, seeds, 2, **rule, **grid))
    assert changed == (np.load("out.npy") != NOISE).sum()


@pytest.mark.parametrize(("grid_flags", "grid"), GRIDS)
@pytest.mark.parametrize(
    ("command", "function"),
    [
        (
            "holes --value 9 --max-size 2",
            lambda **g: fp.fill_holes(NOISE, value=9, max_size=2, **g),
        ),
        ("holes --above 0", lambda **g: fp.fill_holes(NOISE > 0, **g)),
        (
            "holes --labels --background 1",
            lambda **g: fp.fill_label_holes(NOISE, background=1, **g),
        ),
        ("clear-border --background 2", lambda **g: fp.clear_border(NOISE, background=2, **g)),
        ("depressions", lambda **g: fp.fill_depressions(NOISE, **g)),
        ("flood --from border --high 0", lambda **g: fp.flood(NOISE, fp.Border(), high=0, **g)),
    ],
)
def test_the_other_commands_match_the_library(cli, command, function, grid_flags, grid):
    np.save("in.npy", np.asfortranarray(NOISE))
    cli(command, "in.npy -o out.npy", grid_flags)
    assert np.array_equal(np.load("out.npy"), function(**grid))


def test_channels_on_any_axis(cli):
    image = NOISE[:3]
    np.save("in.npy", image)
    cli("fill in.npy -o out.npy --channel-axis 0 --xy 2,1 --tolerance 1,2,3 --value red")
    expected = fp.fill(image, (1, 2), (255, 0, 0), tolerance=(1, 2, 3), channel_axis=0)
    assert np.array_equal(np.load("out.npy"), expected)


def test_64_bit_values_are_exact(cli):
    np.save("in.npy", np.array([2**64 - 1, 2**64 - 2], np.uint64))
    cli(f"fill in.npy -o out.npy --at 0 --low {2**64 - 1} --value {2**63 + 1}")
    assert np.load("out.npy").tolist() == [2**63 + 1, 2**64 - 2]


@given(arrays(bool, array_shapes(max_dims=4)), st.randoms())
def test_bounding_box(region, random):
    region = region.transpose(random.sample(range(region.ndim), region.ndim))
    region[(0,) * region.ndim] |= not region.any()
    assert list(Tally.of(RasterData(region).as_mask(region)).box) == [
        slice(i.min(), i.max() + 1) for i in np.nonzero(region)
    ]


def test_only_connected_axes_that_do_not_wrap_have_a_border(cli):
    np.save("in.npy", np.tile([0, 1, 0], (4, 1)))
    report = cli.report("flood in.npy --at 1,1")
    assert report == {"cells": 4, "bbox": [[0, 4], [1, 2]], "touches_border": True}
    assert not cli.report("flood in.npy --at 1,1 --wrap 0")["touches_border"]
    assert not cli.report("flood in.npy --at 0,1 --axes 1")["touches_border"]
    assert cli.report("flood in.npy --at 1,1 --low 5") == {
        "cells": 0,
        "bbox": None,
        "touches_border": False,
    }


@pytest.mark.parametrize(
    ("name", "text", "command", "expected"),
    [
        ("a.txt", "###\n#.#\n###\n", "fill --at 1,1 --value *", "###\n#*#\n###\n"),
        ("a.txt", "xxxo\r\nxoxo\r\nxxxo\r\n", "holes --background o", "xxxo\r\nxxxo\r\nxxxo\r\n"),
        ("a.txt", "A..\n.B.\n...\n", "clear-border --background .", "...\n.B.\n...\n"),
        ("a.txt", "AAA\nA.A\nAAA\n", "holes --labels --background .", "AAA\nAAA\nAAA\n"),
        ("a.txt", "ab#c\n", "flood --at 0,0 --boundary #", "1100\n"),
        (
            "a.json",
            "[[1,1,1],[1,1,0],[1,0,1]]",
            "fill --at 1,1 --value 2",
            "[[2,2,2],[2,2,0],[2,0,1]]",
        ),
        ("a.csv", "1,2\n2,1\n", "fill --at 0,0 --value 0.5", "0.5,2\n2,1\n"),
        (
            "a.csv",
            "2,5;2,5;3,5\n2,5;0,5;2,5\n2,5;2,5;2,5\n",
            "depressions",
            "2,5;2,5;3,5\n2,5;2,5;2,5\n2,5;2,5;2,5\n",
        ),
        (
            "a.csv",
            "nan,0.5,2.5,0.5\n",
            "fill --from nodata --high 1 --value 9",
            "nan,9.0,2.5,0.5\n",
        ),
    ],
)
def test_text_is_printed_in_its_own_style(cli, name, text, command, expected):
    Path(name).write_bytes(text.encode())
    assert cli(command, name).out == expected


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("..#\n.##\n", "o", "oo#\no##\n"),
        ("..#\n.##\n", "O", "OO#\nO##\n"),
        ("..x\n.xx\n", "O", "OOx\nOxx\n"),
    ],
)
def test_a_new_letter_is_written_as_it_is_typed(cli, text, value, expected):
    Path("a.txt").write_text(text)
    assert cli("fill a.txt --at 0,0 --value", value).out == expected


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("fill --at 1,1 --value 0", "hint: nothing changed: the region is 0 already"),
        ("flood --at 1,1 --low 1", "hint: nothing was reached: the seed's cell is 0,"),
        ("holes", "hint: nothing changed: there is no hole"),
        ("holes --background 5 --value 1", "is --background right?"),
    ],
)
def test_hints(cli, command, line):
    Path("a.txt").write_text("111\n100\n111\n")
    assert line in cli(command, "a.txt").err


def test_a_library_warning_is_one_line_about_flags(cli):
    np.save("in.npy", np.ones((1, 3, 3)))
    said = cli("holes in.npy -o out.npy --axes 0,1,2").err
    notes = [line for line in said.splitlines() if "axis 0" in line]
    assert len(notes) == 1
    assert notes[0].startswith("note: axis 0 has length 1")
    assert "--axes 1,2 " in notes[0]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("flood", "give a seed"),
        ("flood --at 1,x", "not whole numbers"),
        ("flood --at 1,1", "one number for each axis"),
        ("flood --at 9,0,0", "the last of which is --at 8,9,10"),
        ("flood --map 1,2", "no coordinate system"),
        ("flood --from nodata --low 1", "no nodata"),
        ("flood --from border --tolerance 1", "--low and --high, or --compare neighbor"),
        ("flood --at 0,0,0 --axes 1,1", "--axes names an axis twice"),
        ("flood --at 0,0,0 --tolerance 1 --low 0", "only one of"),
        ("flood --at 0,0,0 --high 0,5", "decimals with a point"),
        ("flood --at 0,0,0 --connectivity 8", "connectivity 8"),
        ("flood --at 0,0,0 --axes 3", "--axes counts from 0 to 2"),
        ("flood --at 0,0,0 --channel-axis 3", "--channel-axis 3"),
        ("fill --at 0,0,0 --value 300", "in.npy: --value 300: the cells are uint8"),
        ("fill --at 0,0,0 --value 2.5", "whole numbers"),
        ("fill --at 0,0,0 --value red", "cannot hold it"),
        ("fill --at 0,0,0 --value rde", "CSS colour name"),
        ("holes", "several values"),
        ("holes --labels --value 1", "leave out --value"),
        ("holes --above 0 --max-bytes 900", "990 bytes"),
        ("holes --above 0 -o out.jpg", "write out.png instead"),
        ("holes --above 0 -o out.png", "PNG holds one picture"),
        ("holes --above 0 -o out.xyz", "no known format"),
        ("holes --above 0 -o - --json", "standard output"),
        ("holes --above 0 -o p.png --preview p.png", "overwrite"),
    ],
)
def test_refusals_write_nothing(cli, command, cause):
    np.save("in.npy", NOISE)
    name, _, flags = command.partition(" ")
    assert cause in cli.refusal(name, "in.npy -o out.npy", flags)
    assert [path.name for path in Path().iterdir()] == ["in.npy"]


def test_names_cannot_write_to_the_terminal(cli):
    assert "a\\x1b[2J\\n.png" in cli.refusal("holes --json", Path("a\x1b[2J\n.png"))


def test_version_and_running_as_a_module(cli):
    run = cli.process(
        "--version", before="import runpy; runpy.run_module('floodplane', run_name='__main__')"
    )
    assert (run.status, run.out) == (0, f"floodplane {metadata.version('floodplane')}\n")


@pytest.mark.parametrize("command", ["capture a.txt", "holes a.txt --background O"])
def test_text_loads_no_heavy_library(cli, command):
    Path("a.txt").write_text("XXX\nXOX\nXXX\n")
    heavy = ["PIL", "tifffile", "rasterio", "nibabel", "dask", "zarr", "textual"]
    run = cli.process(command, before=f"sys.modules.update(dict.fromkeys({heavy}))")
    assert (run.status, run.out) == (0, "XXX\nXXX\nXXX\n")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_the_progress_bar_shows_on_a_terminal_and_is_wiped(monkeypatch):
    from floodplane._cli import progress

    screen, terminal = os.openpty()
    monkeypatch.setattr(progress, "DELAY", 0.01)
    with os.fdopen(terminal, "w") as stream, os.fdopen(screen, "rb", 0) as output:
        monkeypatch.setattr(sys, "stderr", stream)
        shown = b""
        with progress.Progress(stages=2) as bar:
            bar.begin("reading")
            bar.begin("working")
            while b"working" not in shown:
                shown += output.read(999)
        while not shown.endswith(b" \r"):
            shown += output.read(999)
    assert b"[############------------] working" in shown
