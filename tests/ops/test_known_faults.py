"""One test for each kind of fault that flood fills are known for, with the right value."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from inputs import BUILDS, LAYOUTS, engine, laid_out, spiral
from numpy.testing import assert_array_equal

import floodplane as fp

NAN, INF = math.nan, math.inf
RING = np.array([[1, 1, 1, 0], [1, 0, 1, 0], [1, 1, 1, 0]], np.uint8)
DISC = np.array([[1, 1, 1, 0], [1, 1, 1, 0], [1, 1, 1, 0]], np.uint8)
CASES = json.loads(Path(__file__).with_name("known_faults.json").read_text())


def reach(values, dtype, start=0, **rule):
    """The positions that a flood along one row selects."""
    return np.flatnonzero(fp.flood(np.array(values, dtype), start, **rule)).tolist()


def numbers(item):
    """JSON has no NaN or infinity, so the cases hold them as text."""
    if isinstance(item, list):
        return [numbers(part) for part in item]
    return float(item) if item in ("nan", "inf", "-inf") else item


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_collected_cases(case):
    image = laid_out(np.array(numbers(case["image"]), case["dtype"]), case.get("layout", "C"))
    options = {name: numbers(value) for name, value in case["kwargs"].items()}
    if "tolerance_dtype" in case:
        options["tolerance"] = np.dtype(case["tolerance_dtype"]).type(options["tolerance"])
    if isinstance(options.get("border"), dict):
        options["border"] = fp.Border(**options["border"])
    if case.get("in_place"):
        options["out"] = image
    call = getattr(fp, case["call"])
    if "raises" in case:
        with pytest.raises({"ValueError": ValueError, "IndexError": IndexError}[case["raises"]]):
            call(image, **options)
    else:
        assert_array_equal(call(image, **options), numbers(case["expected"]))
        if case.get("in_place"):
            assert_array_equal(image, numbers(case["expected"]))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_does_not_matter(layout):
    image = laid_out(RING.astype(np.int32) * 256, layout)
    assert_array_equal(fp.fill_holes(image), DISC.astype(int) * 256)
    assert fp.fill(image, (0, 3), 7).tolist() == [
        [256] * 3 + [7],
        [256, 0, 256, 7],
        [256] * 3 + [7],
    ]
    if image.flags.writeable:
        assert fp.fill_holes(image, out=image) is image
        assert_array_equal(image, DISC.astype(int) * 256)


@pytest.mark.parametrize("seed", [(1, 3), [1, 3], (-2, -1), np.array([1, 3]), [[1, 3]]])
def test_every_spelling_of_a_seed_is_row_then_column(seed):
    assert np.argwhere(fp.flood(RING, seed)).tolist() == [[0, 3], [1, 3], [2, 3]]


def test_several_seeds_flood_separately():
    assert reach([10, 12, 14, 16, 18, 20], "u1", [[0], [4]], tolerance=2) == [0, 1, 3, 4, 5]
    assert reach([1, 1, 0, 2, 2], "u1", [[0], [4]]) == [0, 1, 3, 4]
    assert reach([1, 1], "u1", []) == []


def test_integer_tolerances_do_not_overflow_or_round():
    assert reach([0, 3, 13, 250], "u1", 1, tolerance=np.uint8(10)) == [0, 1, 2]
    assert reach([2**31 - 1, -(2**31)], "i4", tolerance=1) == [0]
    assert reach([2**31 - 1, -(2**31)], "i4", tolerance=1, compare="neighbor") == [0]
    assert reach([2**62 + 1, 2**62], "i8", tolerance=0.0) == [0]
    assert reach([0, 2**64 - 1], "u8", tolerance=2**64 - 2) == [0]
    assert reach([0, 2**64 - 1], "u8", tolerance=np.uint64(2**64 - 1)) == [0, 1]
    assert reach([8, 9, 10, 11, 12], "u1", 2, tolerance=1.5) == [1, 2, 3]


def test_bools_take_a_tolerance_and_any_nonzero_byte_is_true():
    assert reach([True, True, False], bool, tolerance=0) == [0, 1]
    assert reach([True, True, False], bool, tolerance=1) == [0, 1, 2]
    odd = np.array([1, 255, 2, 0, 1], np.uint8).view(bool)
    for compare in ("seed", "neighbor"):
        assert fp.flood(odd, 0, compare=compare).tolist() == [True, True, True, False, False]


@pytest.mark.parametrize("compare", ["seed", "neighbor"])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_special_floats(dtype, compare):
    assert reach([1, NAN, 1], dtype, tolerance=INF, compare=compare) == [0]
    assert reach([NAN, -NAN, 1], dtype, tolerance=INF, compare=compare) == [0, 1]
    assert reach([INF, INF, 1], dtype, tolerance=INF, compare=compare) == [0, 1]
    assert reach([1, -5, -INF], dtype, tolerance=INF, compare=compare) == [0, 1]
    assert reach([0.0, -0.0, 1], dtype, compare=compare) == [0, 1]


def test_float_bounds_are_rounded_to_the_dtype_and_tolerances_are_not():
    assert reach([0, 0.1, 0.2], "f4", high=0.1) == [0, 1]
    assert reach([0, 0.1], "f4", tolerance=0.1) == [0]  # float32's 0.1 is a little more than 0.1
    assert reach([1, 1 + 2**-40], "f8") == [0]
    assert reach([-1e10, 1e-7, 1e-5], "f8", tolerance=1e10) == [0, 1]
    assert reach([1e10, -1e-7, -1e-5], "f8", tolerance=1e10) == [0, 1]


def test_a_fixed_range_stops_on_a_ramp_and_a_floating_one_does_not():
    assert reach([10, 12, 14, 30], "u1", tolerance=2) == [0, 1]
    assert reach([10, 12, 14, 30], "u1", tolerance=2, compare="neighbor") == [0, 1, 2]


def test_colours_must_match_in_every_channel_including_alpha():
    row = np.array([[9, 9, 9, 0], [11, 11, 11, 0], [9, 9, 9, 255]], np.uint8)
    assert fp.flood(row, 0, tolerance=2, channel_axis=-1).tolist() == [True, True, False]
    assert fp.fill(row, 0, (1, 2, 3, 4), channel_axis=1)[:2].tolist() == [
        [1, 2, 3, 4],
        [11, 11, 11, 0],
    ]


def test_only_the_whole_boundary_colour_is_a_wall():
    row = np.array([[9, 9, 9], [255, 0, 0], [0, 0, 0], [9, 9, 9]], np.uint8)
    assert fp.flood(row, 0, boundary=0, channel_axis=-1).tolist() == [True, True, False, False]


def test_a_value_that_the_rule_accepts_does_not_stop_or_loop_the_fill():
    assert fp.fill([50, 52, 54, 90], 0, 52, tolerance=4).tolist() == [52, 52, 52, 90]
    assert fp.fill([3, 3, 0], 0, 3).tolist() == [3, 3, 0]
    assert fp.fill([1, 7, 3, 9, 4], 0, 7, boundary=9).tolist() == [7, 7, 7, 9, 4]


def test_rows_join_only_where_they_wrap():
    image = [[1, 0, 1], [1, 0, 0]]
    assert fp.flood(image, (0, 2)).sum() == 1
    assert fp.flood(image, (0, 2), wrap=1).sum() == 3


@pytest.mark.parametrize(
    ("connectivity", "filled"), [(1, 1), (6, 1), (18, 1), (26, 0), ("full", 0)]
)
def test_a_hole_leaks_through_a_corner_only_with_all_neighbours(connectivity, filled):
    cube = np.ones((3, 3, 3), np.uint8)
    cube[0, 0, 0] = cube[1, 1, 1] = 0
    assert fp.fill_holes(cube, connectivity=connectivity)[1, 1, 1] == filled


def test_the_outside_may_be_in_pieces_and_a_tunnel_is_no_hole():
    split = np.array([[1, 0, 1, 0], [0, 0, 1, 0], [0, 0, 1, 0]], bool)
    assert_array_equal(fp.fill_holes(split), split)
    tunnel = np.stack([RING] * 3)
    assert_array_equal(fp.fill_holes(tunnel), tunnel)
    assert_array_equal(fp.fill_holes(tunnel, axes=(1, 2)), [DISC] * 3)
    assert_array_equal(fp.fill_holes(tunnel, border=fp.Border((1, 2))), [DISC] * 3)


def test_holes_take_the_foreground_value_and_max_size_is_inclusive():
    assert_array_equal(fp.fill_holes(RING * 255), DISC * 255)
    assert fp.fill_holes([1, 0, 1, 0, 0, 1], max_size=1).tolist() == [1, 1, 1, 0, 0, 1]


def test_label_holes_need_exactly_one_label_around_them():
    assert fp.fill_label_holes([0, 4, 0, 4, 0, 7, 0, 7]).tolist() == [0, 4, 4, 4, 0, 7, 7, 7]
    island = np.pad(np.pad([[8]], 1), 1, constant_values=3)
    assert_array_equal(fp.fill_label_holes(island), island)


def test_clear_border_takes_pieces_of_one_value_from_any_border():
    assert fp.clear_border([3, 3, 5, 0, 6, 0]).tolist() == [0, 0, 5, 0, 6, 0]
    inner = np.array([False, False, False, False, True, False])
    assert fp.clear_border([3, 3, 5, 0, 6, 0], border=inner).tolist() == [3, 3, 5, 0, 0, 0]


@pytest.mark.parametrize(
    "function", [fp.fill_holes, fp.fill_label_holes, fp.clear_border, fp.fill_depressions]
)
def test_an_axis_of_length_one_is_left_out_unless_it_is_named(function):
    with pytest.warns(UserWarning, match=r"axes=\(1, 2\)") as caught:
        function(RING[None], axes=(0, 1, 2))
    assert caught[0].filename == __file__
    assert_array_equal(function(RING[None])[0], function(RING))


@pytest.mark.parametrize("shape", [(65540, 2), (2, 65540)])
def test_axes_longer_than_65535(shape):
    assert fp.fill(np.zeros(shape, np.uint8), (0, 0), 1).sum() == 131080


@pytest.mark.parametrize("build", BUILDS)
def test_a_spiral_of_a_thousand_turns_fills_to_its_centre(build):
    grid = spiral(4096)
    with engine(build):
        assert_array_equal(fp.flood(grid, (0, 0)), grid == 0)
        assert_array_equal(fp.fill_holes(grid), grid)
        grid[2, 0] = 1  # shuts the way in from the outer ring
        grid[2, 1] = 1
        assert fp.fill_holes(grid)[1:-1, 1:-1].all()


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(2**31 + 70,), (46341, 46343)])
def test_more_cells_than_a_32_bit_index_can_count(shape):
    grid = np.zeros(shape, np.uint8)
    fp.fill(grid, (0,) * len(shape), 3, out=grid)
    assert np.count_nonzero(grid) == grid.size
    grid[(-2,) * len(shape)] = 0
    assert fp.fill_holes(grid, max_size=1, out=grid)[(-2,) * len(shape)] == 3
    assert fp.flood(grid, (-1,) * len(shape), compare="neighbor").all()
    grid[(-2,) * len(shape)] = 0
    assert fp.fill_holes(grid, out=grid)[(-2,) * len(shape)] == 3
    # The first fill took the shortcut, which a negative index does not.
    assert fp.fill(grid, (-1,) * len(shape), 5, out=grid).min() == 5
