"""The choice between the two ways to run an operation: in memory, or in chunks on Dask."""

from collections.abc import Mapping
from typing import Any, cast

from floodplane._engine import memory
from floodplane._engine.arguments import as_out
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells, LazyCells
from floodplane._engine.grid import Border
from floodplane._engine.operation import Operation, SearchOperation, TableOperation
from floodplane._engine.region import Region, no_region
from floodplane._engine.seeds import Listed, Seeds
from floodplane._types import Array, Index

NOWHERE = Border(())


def run(
    operation: Operation,
    cells: Cells,
    starts: Seeds,
    out: Array | None = None,
    arrays: Mapping[str, Any] = {},
) -> Array:
    """Every argument is checked. `arrays` have the grid's shape."""
    if type(cells) is LazyCells:
        from floodplane._chunked import runner

        return cast(Array, runner.run(operation, cells, starts, arrays))
    result = memory.run(
        operation, Block(cells, starts, arrays, None if out is None else as_out(out))
    )
    return result if out is None else out


def find_region(
    operation: SearchOperation,
    cells: Cells,
    starts: Index | Listed,
    arrays: Mapping[str, Any],
    max_size: int | None,
) -> Region:
    """As `run`, for just the cells that are reached."""
    if not cells.grid.words:
        return no_region(len(cells.grid.shape))
    if type(cells) is LazyCells:
        from floodplane._chunked import frontier

        flood = frontier.Frontier(operation, cells, starts, arrays)
        return frontier.find_region(flood, len(cells.grid.shape), max_size)
    return memory.find_region(operation, Block(cells, starts, arrays), max_size)


def tabulate(operation: TableOperation, cells: Cells) -> Any:
    """The table or, of a Dask array, a `Delayed` one."""
    if type(cells) is LazyCells:
        from floodplane._chunked import runner

        return runner.tabulate(operation, cells, NOWHERE)
    if not cells.grid.words:
        return operation.empty_table(cells.array.dtype)
    block = Block(cells, NOWHERE, {})
    found = memory.find(operation, block, operation.searches(block))
    found.pieces.sort()
    return operation.table(found.facts)
