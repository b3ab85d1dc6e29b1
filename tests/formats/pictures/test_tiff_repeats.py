"""Pages that repeat another's tags are not parsed. That must change nothing."""

import uuid
import warnings

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from inputs import dice
from numpy.testing import assert_array_equal

import floodplane as fp
from floodplane._io.formats.tiff import checks, repeats

CELLS = np.arange(7 * 20 * 18, dtype="u2").reshape(7, 20, 18)
ODDITIES = [
    {"compression": "lzw"},
    {"description": "page two"},
    {"description": "page six"},
    {"resolution": (3, 4)},
    {"rowsperstrip": 3},
    {"photometric": "miniswhite"},
    {"extratags": [(65000, 3, 1, 7)]},
]


def write_stack(dice, path):
    form = {"byteorder": dice.pick("<>"), "bigtiff": dice.chance(0.3)}
    usual = {
        "compression": dice.pick([None, "zlib"]),
        "rowsperstrip": dice.pick([None, 6]),
        "tile": dice.pick([None, None, (16, 16)]),
    }
    if kind := dice.pick([None, None, None, "shaped", "ome", "imagej"]):
        form |= {"ome": kind == "ome", "imagej": kind == "imagej" and not form["bigtiff"]}
        tifffile.imwrite(path, CELLS, metadata={"axes": "ZYX"}, **form, **usual)
        return
    with tifffile.TiffWriter(path, **form) as file:
        own = usual
        for plane in CELLS:
            if dice.chance(0.25):
                own = usual | dice.pick([{}, *ODDITIES])
            file.write(plane, metadata=None, **own)


def outcome(path, copy):
    """Give the cells, the bytes of an edit and the notes on it, or else the refusal."""
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        try:
            (raster := fp.open(path)).save(copy)
        except ValueError as error:
            return str(error)
    return raster.values.tolist(), copy.read_bytes(), [str(each.message) for each in notes]


@settings(max_examples=120)
@given(dice)
def test_it_is_as_if_every_page_were_parsed(tmp_path, monkeypatch, dice):
    write_stack(dice, path := tmp_path / "a.tif")
    content = path.read_bytes()
    ending = dice.pick(["whole", "whole", "longer", "cut"])
    if ending == "longer":
        path.write_bytes(content + b"more" * 99)
    elif ending == "cut":
        path.write_bytes(content[: -dice.pick([30, 200, 700])])
    monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=1))
    found = outcome(path, tmp_path / "b.tif")
    with monkeypatch.context() as patch:
        patch.setattr(repeats.Original, "repeat", lambda *_: None)
        expected = outcome(path, tmp_path / "b.tif")
    assert found == expected
    if not isinstance(found, str):
        assert found[0] == CELLS.tolist()


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_only_the_first_pages_of_a_plain_stack_are_parsed(tmp_path, compression):
    tifffile.imwrite(tmp_path / "a.tif", CELLS, compression=compression)
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        pages = checks.whole_pages(file, CELLS.nbytes)
    assert [page.is_frame for page in pages] == [False] * 2 + [True] * 5


def test_strips_that_lie_in_another_order_on_one_page(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", CELLS, rowsperstrip=10, metadata=None)
    with tifffile.TiffFile(path, mode="r+") as file:
        starts = file.pages[4].tags["StripOffsets"]
        starts.overwrite(starts.value[::-1])
    expected = CELLS.copy()
    expected[4] = np.roll(CELLS[4], 10, axis=0)
    assert_array_equal(fp.open(path).values, expected)
