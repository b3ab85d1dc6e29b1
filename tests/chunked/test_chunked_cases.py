"""Fixed cases for Dask arrays: hard shapes, refusals, and what the graph may cost."""

import itertools
import subprocess
import sys
import weakref
from collections import Counter

import dask
import dask.array as da
import nibabel
import numpy as np
import pytest
from dask.callbacks import Callback
from dask.graph_manipulation import bind, clone
from inputs import spiral
from scipy import ndimage

import floodplane as fp
from floodplane._chunked.tree import Node

NOISE = (np.random.default_rng(0).random((24, 24, 24)) < 0.7).astype(np.uint8)


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def same(lazy, expected):
    assert isinstance(lazy, da.Array)
    np.testing.assert_array_equal(lazy.compute(), expected, strict=True)


@pytest.mark.parametrize("chunks", [(34, 34), (7, 13), (1, 101), (101, 2)])
def test_a_spiral_through_every_chunk(chunks):
    maze = spiral(101)
    lazy = da.from_array(maze, chunks)
    same(fp.flood(lazy, (0, 0)), maze == 0)
    same(fp.fill_holes(lazy), maze)
    maze[0], maze[-1], maze[:, 0], maze[:, -1] = 1, 1, 1, 1
    lazy = da.from_array(maze, chunks)
    length = int((maze == 0).sum())
    for function in (fp.fill_holes, fp.fill_label_holes):
        same(function(lazy, max_size=length), np.ones_like(maze))
        same(function(lazy, max_size=length - 1), maze)


@pytest.mark.parametrize("connectivity", [1, 2, 3])
@pytest.mark.parametrize("wrap", [(), (0, 1, 2)])
def test_every_contact_between_chunks(connectivity, wrap):
    for step in itertools.product((-1, 0, 1), repeat=3):
        cells = np.zeros((4, 4, 4), bool)
        seed = tuple((3 if wrap else 1) if move > 0 else (0 if wrap else 2) for move in step)
        other = tuple((i + move) % 4 for i, move in zip(seed, step, strict=True))
        cells[seed] = cells[other] = True
        region = fp.flood(da.from_array(cells, 2), seed, connectivity=connectivity, wrap=wrap)
        assert region.compute()[other] == (sum(map(abs, step)) <= connectivity)


@pytest.mark.parametrize("function", [fp.fill_holes, fp.fill_label_holes, fp.clear_border])
def test_a_tree_of_several_levels(function):
    rng = np.random.default_rng(1)
    labels = (rng.random((72, 72)) < 0.45) * (1 + (np.arange(72) > 50))
    options = {"value": 9, "max_size": 60} if function is fp.fill_holes else {}
    same(function(da.from_array(labels, 3), **options), function(labels, **options))


def test_seeds_of_different_values_flood_separately():
    row = da.from_array(np.array([0, 1, 2, 3, 4, 5, 9, 1]), 2)
    same(fp.flood(row, [[0], [4]], tolerance=1), np.array([1, 1, 0, 1, 1, 1, 0, 0], bool))


def test_a_masked_cell_across_a_corner_is_outside():
    cells = np.ma.MaskedArray(np.ones((6, 6), np.uint8), False)
    cells[2, 2], cells[3, 3] = 0, np.ma.masked
    for connectivity, expected in ((1, 1), (2, 0)):
        result = fp.fill_holes(da.from_array(cells, 3), connectivity=connectivity).compute()
        assert result[2, 2] == expected
        assert result[3, 3] is np.ma.masked


def test_the_value_comes_from_a_chunk_far_away():
    cells = np.zeros((30, 30), np.uint8)
    cells[0, 0] = 7
    result = fp.fill_holes(da.from_array(cells, 5), wrap=(0, 1))
    same(result[-3:, 12:14], np.full((3, 2), 7, np.uint8))


def test_a_slice_of_the_result_is_exact():
    result, expected = fp.fill_holes(da.from_array(NOISE, 5)), fp.fill_holes(NOISE)
    same(result[7:9, 11, ::3], expected[7:9, 11, ::3])
    same(result.blocks[2, 2, 2], expected[10:15, 10:15, 10:15])


def test_errors_of_the_data_come_at_compute():
    ramp = da.arange(36, chunks=6).reshape(6, 6)
    for result, message in (
        (fp.fill_holes(ramp), "several values"),
        (fp.fill_holes(da.zeros((4, 4), chunks=2), wrap=(0, 1)), "all background"),
        (fp.flood(ramp, fp.Border(), tolerance=1), "different values"),
    ):
        with pytest.raises(ValueError, match=message):
            result.compute()


def unreadable(shape=(6, 6), dtype=np.uint8):
    def fail(block):
        raise AssertionError("a chunk was read")

    return da.zeros(shape, chunks=3).map_blocks(fail, meta=np.empty((0,) * len(shape), dtype))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: fp.fill(x, (0, 0), 300), ValueError, "does not fit"),
        (lambda x: fp.fill(x, (0, 0), 1, out=np.zeros((6, 6), "u1")), TypeError, "to_zarr"),
        (lambda x: fp.clear_border(x, out=x), TypeError, "to_zarr"),
        (lambda x: fp.flood(x, (6, 0)), IndexError, "outside"),
        (lambda x: fp.flood(x, x), TypeError, "bool mask"),
        (lambda x: fp.flood(x, (0, 0), where=x[1:] > 0), ValueError, "shape"),
        (lambda x: fp.flood(x, (0, 0), workers=0), ValueError, "workers"),
        (lambda x: fp.fill_holes(x, connectivity=3), ValueError, "connectivity"),
        (lambda x: fp.fill_holes(x, border=x), TypeError, "bool mask"),
        (lambda x: fp.fill_holes(x[x[:, 0] > 0]), ValueError, "compute_chunk_sizes"),
        (lambda x: fp.flood(x, x[x[:, 0] > 0] > 0), ValueError, "compute_chunk_sizes"),
        (lambda x: fp.fill_holes(x.astype(complex)), TypeError, "cannot be filled"),
        (lambda x: fp.flood(np.zeros((2, 2)), x > 0), ValueError, "shape"),
        (lambda x: fp.fill_depressions(x, max_size=9), TypeError, r"compute\(\)"),
    ],
)
def test_errors_of_the_arguments_come_at_the_call(call, error, message):
    with pytest.raises(error, match=message):
        call(unreadable())


def test_a_flat_axis_warns_at_the_callers_line():
    with pytest.warns(UserWarning, match="axes=") as caught:
        fp.fill_holes(unreadable((1, 6, 6)), axes=(0, 1, 2))
    assert caught[0].filename == __file__


def test_empty_arrays():
    empty = da.zeros((0, 6, 3), dtype=np.uint8, chunks=2)
    same(fp.fill_holes(empty), np.zeros((0, 6, 3), np.uint8))
    same(fp.flood(empty, fp.Border(), channel_axis=-1), np.zeros((0, 6), bool))


def test_an_image_in_memory_with_a_dask_mask_stays_in_memory():
    mask = np.ma.MaskedArray(NOISE > 0, np.indices(NOISE.shape)[0] == 9)
    region = fp.flood(NOISE, fp.Border(0), low=0, where=da.from_array(mask, 8))
    assert type(region) is np.ndarray
    np.testing.assert_array_equal(region, fp.flood(NOISE, fp.Border(0), low=0, where=mask))


def test_a_wrapped_dask_array_stays_lazy():
    class Labelled:
        data = da.from_array(NOISE, 8)
        __dask_graph__ = data.__dask_graph__

    same(fp.fill_holes(Labelled()), fp.fill_holes(NOISE))


def test_names_depend_on_the_arguments_alone():
    def names():
        x = da.from_array(NOISE, 12)
        calls = [fp.fill_holes(x), fp.fill_label_holes(x), fp.clear_border(x), fp.fill_holes(x + 0)]
        calls += [fp.fill_holes(x, **{name: 1}) for name in ("max_size", "background", "wrap")]
        calls += [fp.fill_holes(x, border=b) for b in (fp.Border(0), x > 0, NOISE == 0)]
        calls += [fp.flood(x, (i, 0, 0), connectivity=c) for i in (0, 1) for c in (1, 2)]
        calls += [fp.flood(x, x > 0, **{name: 1}) for name in ("low", "high", "boundary")]
        calls += [fp.flood(x, (0, 0, 0), tolerance=1, compare=c) for c in ("seed", "neighbor")]
        calls += [fp.fill(x, (0, 0, 0), value) for value in (1, 2)]
        return [result.name for result in calls]

    assert names() == names()
    assert len(set(names())) == len(names())


def test_a_chunk_that_changes_between_the_passes_is_an_error():
    rng = np.random.default_rng(0)
    restless = da.zeros((40, 40), chunks=20).map_blocks(
        lambda block: rng.random(block.shape) < 0.5, dtype=bool, name="restless"
    )
    with pytest.raises(ValueError, match="second time"):
        fp.fill_holes(restless).compute()


def test_a_wrongly_declared_dtype_is_an_error():
    wrong = da.from_array(NOISE, 12).map_blocks(np.float32, dtype=np.uint8)
    with pytest.raises(ValueError, match="dtype="):
        fp.fill_holes(wrong).compute()


class Watched:
    """An array that counts its reads, and how many of the chunks read are in memory at once."""

    def __init__(self, array):
        self.array, self.shape, self.dtype, self.ndim = array, array.shape, array.dtype, array.ndim
        self.reads, self.held, self.most_held = Counter(), [], 0

    def __getitem__(self, region):
        block = self.array[region].copy()
        self.reads[str(region)] += 1
        self.held = [weakref.ref(block), *(ref for ref in self.held if ref() is not None)]
        self.most_held = max(self.most_held, len(self.held))
        return block

    def lazy(self, chunks):
        return da.from_array(self, chunks, name=False, meta=self.array[:0])


@pytest.mark.parametrize(
    ("steps", "reads", "most_held"),
    [
        (lambda x: fp.fill_holes(x), 2, 2),
        (lambda x: fp.fill_holes(np.flip(x, 0).T), 2, 2),
        (lambda x: fp.flood(x, x > 0, low=1, where=x < 2), 2, 2),
        (lambda x: fp.fill_holes(fp.clear_border(fp.fill_holes(x))), 4, 2),
        (lambda x: fp.fill_holes(np.roll(x, 1, 0)), 2, 50),
    ],
)
def test_chunks_are_read_again_and_not_held(steps, reads, most_held):
    source = Watched(NOISE)
    result = steps(source.lazy(4))
    assert not source.reads
    assert result.sum().compute() == steps(NOISE).sum()
    assert set(source.reads.values()) == {reads}
    assert source.most_held <= most_held  # of 216


def test_an_input_whose_chunks_share_tasks():
    field = np.random.default_rng(2).random((40, 40))
    lazy = da.from_array(field, 9).map_overlap(ndimage.minimum_filter, depth=1, size=3)
    low = ndimage.minimum_filter(field, 3)
    mask = lazy > lazy.mean()
    filled, plain = dask.compute(fp.fill_holes(mask.rechunk(7)), mask)
    np.testing.assert_array_equal(plain, low > low.mean())
    np.testing.assert_array_equal(filled, ndimage.binary_fill_holes(plain))


def test_tasks_that_need_special_workers_run_once():
    source = Watched(NOISE)
    with dask.annotate(resources={"GPU": 1}):
        lazy = source.lazy(12) + 0
    same(fp.fill_holes(lazy + 0), fp.fill_holes(NOISE))
    assert set(source.reads.values()) == {1}


def test_the_inputs_annotations_hold_for_its_copies():
    with dask.annotate(retries=3, priority=lambda key: key[1]):
        lazy = da.from_array(NOISE, 12) + 0
    result = fp.fill_holes(lazy + 0)
    assert result.dask.layers[result.name].annotations == {"retries": 3, "priority": 1}


def test_a_result_can_be_cloned_and_bound():
    source, events = Watched(NOISE), []
    result, expected = fp.fill_holes(source.lazy(8)), fp.fill_holes(NOISE)
    copy = clone(result)
    assert not set(copy.dask) & set(result.dask)
    same(copy, expected)
    source.reads.clear()
    same(bind(result, dask.delayed(lambda: events.append(len(source.reads)))()), expected)
    assert events == [0]


def test_query_planning_is_refused_by_name():
    lazy = da.from_array(NOISE, 12)
    with dask.config.set({"array.query-planning": True}), pytest.raises(TypeError, match="query-"):
        fp.fill_holes(lazy)


def test_depressions_in_chunks_of_whole_slices():
    options = {"axes": (1, 2), "wrap": 2}
    lazy = da.from_array(NOISE, (5, -1, -1))
    same(fp.fill_depressions(lazy, **options), fp.fill_depressions(NOISE, **options))


def test_the_graph_grows_with_the_chunks_and_no_task_takes_them_all():
    for side in (8, 16):
        result = fp.fill_holes(da.zeros((side,) * 3, chunks=1), connectivity=3)
        tasks = result.dask.layers[result.name]
        assert len(tasks) < 2.2 * side**3
        assert max(len(task.dependencies) for task in tasks.values()) <= 4**3 + 1


def test_merges_pass_up_only_what_is_unsettled():
    # Every seam has holes across it, but the top of the tree sees only those of its own seams.
    cells = np.ones((64, 64), bool)
    cells[1:-1:4] = (np.arange(64) + 1) % 4 > 1
    pending = []

    def record(key, result, *_):
        if isinstance(result, Node):
            pending.append(len(result.pending.sets))

    with Callback(posttask=record):
        same(fp.fill_holes(da.from_array(cells, 4)), fp.fill_holes(cells))
    assert sorted(pending) == [0, 8, 8, 8, 8]


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_local_schedulers(scheduler):
    result = fp.fill_holes(da.from_array(NOISE, 12)).compute(scheduler=scheduler, num_workers=2)
    np.testing.assert_array_equal(result, ndimage.binary_fill_holes(NOISE))


def test_arrays_in_memory_do_not_import_dask():
    code = "import sys, floodplane as fp; fp.flood([[1]], [[True]]); print('dask' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_brain(data):
    mask = np.asarray(nibabel.load(data / "medical/mni152_t1.nii.gz").dataobj) > 100
    lazy = da.from_array(mask, 64)
    for options, added in (
        ({}, 15424),
        ({"connectivity": 26}, 14654),
        ({"axes": (1, 2)}, 29429),
        ({"max_size": 100}, 1444),
    ):
        assert fp.fill_holes(lazy, **options).sum().compute() - mask.sum() == added


def test_the_atlas(data):
    labels = np.asarray(nibabel.load(data / "labels/AllenAtlas.nii.gz").dataobj)[::2, ::2, ::2]
    assert (fp.fill_label_holes(da.from_array(labels, 50)).compute() != labels).sum() == 888


def test_a_region_of_a_lazy_result_takes_one_first_pass():
    cells, reads = np.ones((40, 40), bool), []
    cells[5:35, 5:35] = False
    lazy = da.from_array(cells, 10).map_blocks(lambda block: reads.append(1) or block, dtype=bool)
    filled = fp.fill_holes(lazy)
    reads.clear()
    assert fp.flood_region(filled, (0, 0)).cells == 1600
    assert len(reads) <= 4 * 16  # a first pass for each of the 16 chunks would make it hundreds
