"""The choice between the two ways to run an operation: in memory, or in chunks on Dask."""

from collections.abc import Mapping
from typing import Any, cast

from floodplane._engine import memory
from floodplane._engine.arguments import as_out
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells, LazyCells
from floodplane._engine.labelled import warn_of_nodata
from floodplane._engine.operation import Operation
from floodplane._engine.seeds import Seeds
from floodplane._types import Array


def run(
    operation: Operation,
    cells: Cells,
    starts: Seeds,
    out: Array | None = None,
    arrays: Mapping[str, Any] = {},
) -> Array:
    """Every argument is checked. `arrays` have the grid's shape."""
    if cells.labelled is not None:
        named = (getattr(operation, name, None) or () for name in ("nodata", "background"))
        warn_of_nodata(cells.labelled, [value for values in named for value in values])
    if type(cells) is LazyCells:
        from floodplane._dask import runner

        return cast(Array, runner.run(operation, cells, starts, arrays))
    result = memory.run(
        operation, Block(cells, starts, arrays, None if out is None else as_out(out))
    )
    return result if out is None else out
