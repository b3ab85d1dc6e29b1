"""Running an operation on one block: a whole array in memory, or a chunk that knows its part."""

import sys
from collections.abc import Iterable

import numpy as np

from floodplane._engine.bitmask import BitMask, union
from floodplane._engine.block import Block, Found
from floodplane._engine.facts import Facts
from floodplane._engine.levels import Inflow, LevelOperation
from floodplane._engine.operation import (
    FloodOperation,
    Operation,
    PieceEdit,
    PieceOperation,
    SliceOperation,
)
from floodplane._engine.pieces import Pieces
from floodplane._engine.region import Region, check_leak
from floodplane._engine.spread import Search, reach
from floodplane._types import Array


def run(operation: Operation, block: Block) -> Array:
    if not block.grid.words:
        if (dtype := operation.result_dtype) is None:
            return block.cells.finish(block.cells.copy_to(block.out), block.out)
        return np.empty(block.grid.shape, dtype) if block.out is None else block.out
    if isinstance(operation, FloodOperation):
        flood = operation.with_values(operation.values_in(block))
        return flood.finish(block, flooded(flood, block, flood.searches(block)))
    if isinstance(operation, PieceEdit):
        pieces, facts = measured(operation.with_values(operation.values_in(block)), block)
        return operation.finish(block, pieces, facts, operation.kept(block, pieces, facts))
    if isinstance(operation, LevelOperation):
        return operation.finish(block, operation.terrain(block), Inflow())
    assert isinstance(operation, SliceOperation)
    return operation.apply(block)


def cropped_region(operation: FloodOperation, block: Block, max_size: int | None) -> Region:
    """Flood a block at a cost that follows the region, and return the region's box."""
    grid, most = block.grid, min(sys.maxsize if max_size is None else max_size, sys.maxsize)
    searches = operation.with_values(operation.values_in(block)).searches(block)
    reached = union(grid, (reach(grid, search, True, most) for search in searches))
    if max_size is not None:
        check_leak(reached.count(), max_size)
    return reached.cropped()


def measured(operation: PieceOperation, block: Block) -> tuple[Pieces, Facts]:
    pieces = Pieces(*operation.foreground.select(block))
    return pieces, Facts(operation.facts, block, pieces)


def flooded(operation: FloodOperation, block: Block, searches: Iterable[Search]) -> Found:
    found = None
    for search in searches:
        reached = reach(block.grid, search, block.out is not None)
        if found is not None:
            found.reached |= reached
        elif isinstance(search.open_cells, BitMask):
            found = Found(reached, search.open_cells)
        else:
            found = Found(reached)
    if found is None:
        return Found(BitMask(block.grid))
    if facts := operation.facts:
        found.pieces = pieces = Pieces(found.unreached(), search.links)
        found.facts = Facts(facts, block, pieces)
        found.enclosed = np.ones(pieces.count, bool) ^ operation.keeps(found.facts)
    return found
