"""Working only in the box around some cells, where the result is 0 in all the others."""

import math
from collections.abc import Callable

from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border
from floodplane._types import Array, Box, DType

# A box with a greater share of the cells saves less than it costs to copy its result.
LARGEST_SHARE = 0.75

# On a grid of fewer words it takes longer to find the box than to work on the rest.
FEWEST_WORDS = 1024


def small_box(cells: BitMask) -> Box | None:
    """Find the box around some cells and their neighbours, if it leaves out enough of the grid."""
    grid = cells.grid
    if grid.words < FEWEST_WORDS:
        return None
    count, bounds = cells.extent()
    if not count:
        return None
    box = []
    for axis, (span, length) in enumerate(zip(bounds, grid.shape, strict=True)):
        margin = int(axis in grid.axes)
        start, stop = span.start - margin, span.stop + margin
        if axis in grid.wrap and (start < 0 or stop > length):
            start, stop = 0, length
        box.append(slice(max(start, 0), min(stop, length)))
    size = math.prod(span.stop - span.start for span in box)
    return tuple(box) if size <= LARGEST_SHARE * math.prod(grid.shape) else None


def in_box(block: Block, box: Box, work: Callable[[Block], Array], dtype: DType) -> Array:
    """Work on a box of a block and of its arrays, and give the other cells 0."""
    cells, grid = block.cells, block.grid
    *_, threads, shares_cpus = grid.layout
    image = cells.array if cells.masked is None else cells.masked
    workers = None if shares_cpus else threads
    part = Cells(image[box], None, grid.connectivity, grid.axes, grid.wrap, workers)
    arrays = {name: array[box] for name, array in block.arrays.items()}
    result = block.zeros(dtype)
    result[box] = work(Block(part, Border(()), arrays))
    return result
