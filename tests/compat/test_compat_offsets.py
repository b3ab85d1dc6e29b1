"""The core's spread by offsets against a plain search, and the sorting of neighbourhoods."""

import numpy as np
import pytest
from hypothesis import given, settings
from inputs import BUILDS, dice, engine, spiral
from scipy import ndimage

from floodplane import _engine
from floodplane._engine.grid import grid_of
from floodplane.compat._binary import by_truth, write_ones
from floodplane.compat._neighborhood import Neighborhood, fits


def searched(steps, open_cells, seeds):
    reached = seeds.copy()
    stack = list(map(tuple, np.argwhere(seeds).tolist()))
    while stack:
        cell = stack.pop()
        for offset, allowed in steps:
            to = tuple(i + step for i, step in zip(cell, offset, strict=True))
            inside = all(0 <= i < length for i, length in zip(to, seeds.shape, strict=True))
            if inside and open_cells[to] and not reached[to] and (allowed is None or allowed[cell]):
                reached[to] = True
                stack.append(to)
    return reached


def spread(steps, open_cells, seeds):
    grid = grid_of(open_cells)
    arranged = [
        (
            tuple(offset[axis] for axis in grid.order),
            None if allowed is None else by_truth(grid, allowed, True).words,
        )
        for offset, allowed in steps
    ]
    reached = by_truth(grid, seeds, True)
    _engine.core.spread_by_offsets(
        grid.layout, arranged, by_truth(grid, open_cells, True).words, reached.words
    )
    return write_ones(reached, np.empty(seeds.shape, bool))


@pytest.mark.parametrize("build", BUILDS)
@settings(max_examples=300)
@given(dice)
def test_agrees_with_a_plain_search(build, dice):
    shape = dice.shape(3000)
    lengths = [0, 0, 0, 1, 1, 1, 1, 2, 3, 7, 32, 63, 64, 65, 128, 200]
    steps = []
    for _ in range(dice.pick([0, 1, 2, 4, 8])):
        offset = tuple(
            dice.pick([-1, 1]) * dice.pick([n for n in lengths if n < length]) for length in shape
        )
        assert fits(offset, shape)
        steps.append((offset, dice.mask(shape, 0.9) if dice.chance(0.5) else None))
    open_cells = dice.mask(shape, dice.pick([0.6, 0.9, 1]))
    seeds = dice.mask(shape, dice.pick([0.002, 0.02]))
    with engine(build):
        found = spread(steps, open_cells, seeds)
    np.testing.assert_array_equal(found, searched(steps, open_cells, seeds))


def test_follows_a_long_spiral_to_its_end():
    corridor = spiral(1001) == 0
    seeds = np.zeros_like(corridor)
    seeds[0, 0] = True
    steps = [(offset, None) for offset in Neighborhood().offsets(2)]
    np.testing.assert_array_equal(spread(steps, corridor, seeds), corridor)


@pytest.mark.parametrize(
    ("structure", "expected"),
    [
        (ndimage.generate_binary_structure(2, 1), (1, (0, 1))),
        (ndimage.generate_binary_structure(3, 2), (2, (0, 1, 2))),
        (np.ones((3, 1, 3)), (2, (0, 2))),
        (np.pad([[1, 0, 1]], 1), (1, (1,))),
        (np.eye(3), None),
        (np.ones((5, 5)), None),
        (np.array([[0, 1, 1]]), None),
    ],
)
def test_usual_structures_run_on_the_grid(structure, expected):
    offsets = np.argwhere(structure) - np.array(structure.shape) // 2
    steps = Neighborhood.of(offsets)
    assert (steps[:2] if steps.irregular is None else None) == expected
    assert set(steps.offsets(structure.ndim)) == {tuple(o) for o in offsets.tolist() if any(o)}
