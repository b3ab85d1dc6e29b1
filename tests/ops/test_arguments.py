"""Odd but valid arguments work, and bad ones get an error that says what to do."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import floodplane as fp

IMAGE = np.array([[1, 1, 1, 0], [1, 0, 1, 0], [1, 1, 1, 2]], np.uint8)
EDGE_FUNCTIONS = [fp.fill_holes, fp.fill_label_holes, fp.clear_border, fp.fill_depressions]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"seeds": (3, 0)}, IndexError, r"\(3, 0\) is outside shape \(3, 4\)"),
        ({"seeds": [[0, 0], [0, -5]]}, IndexError, r"\(0, -5\)"),
        ({"seeds": (2**70, 0)}, IndexError, "outside"),
        ({"seeds": np.array([[2**64 - 1, 0]], np.uint64)}, IndexError, "outside"),
        ({"seeds": (0,)}, ValueError, "channel_axis"),
        ({"seeds": (0.0, 1.0)}, TypeError, "integer indices"),
        ({"seeds": None}, TypeError, "integer indices"),
        ({"seeds": np.nonzero(IMAGE)}, TypeError, "np.argwhere"),
        ({"seeds": IMAGE}, ValueError, "must be bool"),
        ({"seeds": IMAGE.T > 0}, ValueError, r"shape \(4, 3\)"),
        ({"seeds": [[0, 0], [1]]}, ValueError, "equally long"),
        ({"seeds": fp.Border(2)}, ValueError, "axis 2"),
        ({"seeds": fp.Border(), "tolerance": 1}, ValueError, "low= and high="),
        ({"value": 300}, ValueError, r'300 does not fit uint8 \(0 to 255\).*astype\("uint16"\)'),
        ({"value": 2.5}, ValueError, "does not fit"),
        ({"value": np.nan}, ValueError, "does not fit"),
        ({"value": np.inf}, ValueError, "does not fit"),
        ({"value": "red"}, TypeError, "real number"),
        ({"value": 1j}, TypeError, "real number"),
        ({"value": (1, 2, 3)}, ValueError, "channel_axis"),
        ({"value": (1, 2, 3), "channel_axis": 1, "seeds": 0}, ValueError, "4 channels"),
        ({"tolerance": -1}, ValueError, "zero or more"),
        ({"tolerance": np.nan}, ValueError, "zero or more"),
        ({"tolerance": 1, "low": 0}, ValueError, "at most one rule"),
        ({"high": 1, "boundary": 0}, ValueError, "at most one rule"),
        ({"low": np.nan}, ValueError, "NaN"),
        ({"compare": "neighbour"}, ValueError, "'neighbor'"),
        ({"compare": "neighbor", "low": 1}, ValueError, "goes with tolerance"),
        ({"where": IMAGE}, TypeError, "bool mask"),
        ({"where": [True] * 4}, ValueError, "shape"),
        ({"connectivity": 3}, ValueError, "1, 2, 4, 8 or 'full'"),
        ({"connectivity": 0}, ValueError, "connectivity"),
        ({"connectivity": True}, ValueError, "connectivity"),
        ({"connectivity": 4.0}, ValueError, "connectivity"),
        ({"connectivity": 4, "axes": 0}, ValueError, "1 connected axis"),
        ({"axes": (0, -2)}, ValueError, "twice"),
        ({"axes": ()}, ValueError, "at least one"),
        ({"axes": 0, "wrap": 1}, ValueError, "only connected axes"),
        ({"wrap": True}, TypeError, "integer"),
        ({"channel_axis": 2}, ValueError, "channel_axis"),
        ({"workers": 0}, ValueError, "at least 1"),
    ],
)
def test_a_refused_fill_leaves_out_untouched(options, error, message):
    out = np.full_like(IMAGE, 9)
    with pytest.raises(error, match=message):
        fp.fill(IMAGE, **{"seeds": (0, 0), "value": 5, **options}, out=out)
    assert (out == 9).all()


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (fp.fill_holes, {}, "such as 1 and 2; give value=.*fill_label_holes"),
        (fp.fill_holes, {"value": 1, "max_size": -1}, "zero or more"),
        (fp.fill_label_holes, {"background": 256}, "does not fit"),
        (fp.clear_border, {"border": [[True]]}, "shape"),
        (fp.fill_depressions, {"wrap": (0, 1)}, "nowhere to leave"),
    ],
)
def test_other_refused_calls_leave_out_untouched(function, options, message):
    out = np.full_like(IMAGE, 9)
    with pytest.raises(ValueError, match=message):
        function(IMAGE, **options, out=out)
    assert (out == 9).all()


def test_a_blank_image_needs_a_value_only_if_it_is_one_hole():
    blank = np.zeros((3, 3), np.uint8)
    assert_array_equal(fp.fill_holes(blank), blank)
    assert fp.fill_holes(blank.astype(bool), wrap=(0, 1)).all()
    with pytest.raises(ValueError, match="value="):
        fp.fill_holes(blank, wrap=(0, 1))


@pytest.mark.parametrize(
    ("image", "error", "message"),
    [
        (np.zeros(3, complex), TypeError, r"abs\(image\)"),
        (np.zeros(3, object), TypeError, "astype"),
        (np.zeros(3, "M8[s]"), TypeError, "view"),
        (["ab", "cd"], TypeError, "np.unique"),
        (np.array(1), ValueError, "atleast_1d"),
        ([[1, 2], [3]], ValueError, "equally long"),
    ],
)
def test_unsupported_images(image, error, message):
    for function in [lambda image: fp.flood(image, 0), *EDGE_FUNCTIONS]:
        with pytest.raises(error, match=message):
            function(image)


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (IMAGE.tolist(), TypeError, "NumPy array"),
        (IMAGE.astype(int), ValueError, "dtype int64"),
        (IMAGE.T, ValueError, r"shape \(4, 3\)"),
        (np.broadcast_to(IMAGE, IMAGE.shape), ValueError, "read-only"),
        (np.lib.stride_tricks.as_strided(IMAGE.copy(), strides=(0, 1)), ValueError, "share memory"),
    ],
)
def test_unusable_out(out, error, message):
    with pytest.raises(error, match=message):
        fp.fill(IMAGE, (0, 0), 5, out=out)


@pytest.mark.parametrize("shape", [(0,), (0, 5), (5, 0), (3, 0, 70)])
def test_empty_arrays(shape):
    empty = np.zeros(shape, np.int16)
    for seeds in ([], fp.Border(), empty > 0):
        assert_array_equal(fp.flood(empty, seeds), empty > 0, strict=True)
        assert_array_equal(fp.fill(empty, seeds, 1), empty, strict=True)
    for function in EDGE_FUNCTIONS:
        assert_array_equal(function(empty), empty, strict=True)
    with pytest.raises(IndexError):
        fp.flood(empty, (0,) * len(shape))


@pytest.mark.parametrize(
    "view",
    [lambda a: a[1:], lambda a: a[:-1][::-1], lambda a: a[:-1].T, lambda a: a[:-1].view()],
    ids=["shifted", "flipped", "transposed", "same memory"],
)
@pytest.mark.parametrize(
    "function",
    [
        lambda a, **k: fp.fill(a, fp.Border(), 7, high=0, **k),
        lambda a, **k: fp.fill(a, (5, 5), 7, **k),
        *EDGE_FUNCTIONS,
    ],
)
def test_out_may_overlap_the_image(function, view):
    memory = (np.random.default_rng(0).random((131, 130)) < 0.4).astype(np.uint8)
    expected = function(memory[:-1].copy())
    assert_array_equal(function(memory[:-1], out=view(memory)), expected)


def test_out_may_be_the_seeds_or_the_walls():
    image = IMAGE == 1
    seeds = np.zeros_like(image)
    seeds[0, 3] = True
    assert_array_equal(fp.fill(image, seeds, True, out=seeds), fp.fill(image, (0, 3), True))
    where = np.ones_like(image)
    assert_array_equal(fp.fill(image, (0, 0), False, where=where, out=where), image & False)


def test_memory_maps_and_broadcast_views(tmp_path):
    np.save(tmp_path / "a.npy", IMAGE)
    assert fp.fill(np.load(tmp_path / "a.npy", mmap_mode="r"), (1, 1), 5)[1, 1] == 5
    writable = np.load(tmp_path / "a.npy", mmap_mode="r+")
    assert fp.fill(writable, (1, 1), 6, out=writable) is writable
    writable.flush()
    assert np.load(tmp_path / "a.npy")[1, 1] == 6
    stripes = np.broadcast_to(np.arange(100, dtype=np.uint8) // 10, (900, 100))
    assert_array_equal(fp.fill(stripes, (0, 0), 77), np.where(stripes == 0, 77, stripes))


def test_many_axes_and_many_channels():
    cube = np.ones((3,) * 7, np.uint8)
    cube[(1,) * 7] = 0
    assert fp.fill_holes(cube, connectivity="full").all()
    assert fp.flood(np.zeros((1,) * 62 + (2, 3)), (0,) * 64, connectivity="full").all()
    spectra = np.zeros((40, 70, 300), np.uint16)
    spectra[:, 35, 299] = 1
    assert fp.fill(spectra, fp.Border(0), 2, high=0, channel_axis=-1)[..., 0].sum() == 2 * 40 * 69


def test_a_masked_out_takes_the_mask():
    image = np.ma.masked_equal(IMAGE, 2)
    out = np.ma.zeros(IMAGE.shape, np.uint8)
    assert fp.fill(image, (0, 3), 5, low=0, out=out) is out
    assert out.tolist() == [[5] * 4, [5] * 4, [5, 5, 5, None]]
    assert out.data[2, 3] == 2


def test_results_keep_the_memory_order():
    volume = np.asfortranarray(np.zeros((70, 5, 6), np.uint8))
    assert fp.flood(volume, (0, 0, 0)).flags.f_contiguous
    assert all(function(volume).flags.f_contiguous for function in EDGE_FUNCTIONS)


def test_a_limit_on_neighbours():
    cells = np.zeros((2,) * 13, bool)
    with pytest.raises(ValueError, match=r"1,594,322 neighbours.*axes="):
        fp.flood(cells, (0,) * 13, connectivity="full")
    assert fp.flood(cells, (0,) * 13, connectivity=2).all()
