"""Calls whose cost should follow the region or the seeds, and not the array."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from skimage import segmentation
from timing import in_turns

import floodplane as fp

Row = tuple[str, str, list[float]]


def _many_axes() -> Iterator[Row]:
    for axes, side in ((5, 24), (6, 14), (7, 9)):
        shape, seed = (side,) * axes, (side // 2,) * axes
        diagonal = np.zeros(shape, np.uint8)
        diagonal[(np.arange(side),) * axes] = 1
        # Each cell has about three neighbours, so the region thinly covers the whole array.
        scattered = (np.random.default_rng(0).random(shape) < 3 / 3**axes).view(np.uint8)
        scattered |= diagonal
        for name, grid in {"a diagonal": diagonal, "scattered cells": scattered}.items():
            ours = partial(fp.flood, grid, seed, connectivity="full")
            theirs = partial(segmentation.flood, grid, seed)
            assert np.array_equal(ours(), theirs())
            job = f"`flood` of {name} in {axes} axes, all neighbours"
            yield job, "scikit-image", in_turns(ours, theirs, rounds=3)


def _many_seeds() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 1000, (512, 512), np.int32).repeat(8, 0).repeat(8, 1)
    listed = rng.integers(0, 4096, (300_000, 2))
    mask = np.zeros(labels.shape, bool)
    mask[*listed.T] = True
    jobs = [partial(fp.flood, labels, seeds) for seeds in (listed, mask)]
    assert np.array_equal(jobs[0](), jobs[1]())
    yield "300,000 listed seeds of 1,000 values", "the same as a mask", in_turns(*jobs, rounds=5)


def _one_click() -> Iterator[Row]:
    for side, patch in ((512, 30), (16384, 30), (16384, 1000), (4096, 3800)):
        grid = np.ones((side, side), np.uint8)
        grid[240 : 240 + patch, 240 : 240 + patch] = 0
        in_place = partial(fp.fill, grid, (250, 250), 0, out=grid)
        region = partial(fp.flood_region, grid, (250, 250))
        assert region().cells == patch**2
        what, repeats = f"{patch}x{patch} cells in {side}x{side}", 1 + 9000 // patch**2 * 30
        times = in_turns(region, in_place, repeats=repeats)
        yield f"`flood_region`, {what}", "`fill` in place", times
        if (side, patch) == (16384, 30):
            masked = np.ma.MaskedArray(grid, np.zeros(grid.shape, bool))
            ours = partial(fp.fill, masked, (250, 250), 0, out=masked)
            times = in_turns(ours, in_place, repeats=repeats)
            yield f"`fill` in place, masked, {what}", "not masked", times


def costs() -> list[Row]:
    return [*_one_click(), *_many_seeds(), *_many_axes()]
