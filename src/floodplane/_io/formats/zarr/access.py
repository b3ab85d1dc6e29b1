"""Calling Zarr so that none of its work outlives the call.

Its plain functions hand the work to threads of its own, which go on after an error or Ctrl-C.
"""

import asyncio
import contextlib
import itertools
import math
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import zarr.api.asynchronous

from floodplane import _interruptions as interruptions
from floodplane._engine import usable_cpus
from floodplane._io.registry import ZARR
from floodplane._types import Box, Index

api: Any = zarr.api.asynchronous  # its annotations are narrower than what it takes

BLOCK_BYTES = 4 << 20  # enough to hide the cost of a call


class _Unthreaded(asyncio.SelectorEventLoop):
    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> Any:  # type: ignore[override]
        future = self.create_future()
        future.set_result(func(*args))
        return future


def run(call: Coroutine[Any, Any, Any]) -> Any:
    """Do all of a call's work on this thread."""
    with interruptions.held(), asyncio.Runner(loop_factory=_Unthreaded) as runner:
        return runner.run(call)


def node_at(folder: Path) -> Any:
    """The array or the group in a folder, by its own metadata, or None."""
    if not ZARR.is_folder(folder):
        return None
    return run(api.open(store=folder, mode="r", use_consolidated=False))


def is_array(node: Any) -> bool:
    return isinstance(node, zarr.AsyncArray)


def array_at(folder: Path) -> Any:
    """An array that the job can do without, so None if it does not open."""
    with contextlib.suppress(ValueError, TypeError, KeyError, PermissionError):
        return node if is_array(node := node_at(folder)) else None
    return None


def members(folder: Path) -> list[Path]:
    return sorted(filter(ZARR.is_folder, folder.iterdir()))


def stored_chunks(array: Any) -> Index:
    """The shape of what one file holds."""
    return tuple(array.shards or array.chunks)


def for_each_block(array: Any, work: Callable[[Box], None]) -> None:
    """Call a function, on several threads, with boxes of whole chunks that cover an array."""
    sides = list(stored_chunks(array))
    for axis in reversed(range(array.ndim)):
        room = BLOCK_BYTES // (math.prod(map(min, sides, array.shape)) * array.dtype.itemsize)
        sides[axis] *= max(room, 1)
    spans = [
        [slice(start, min(start + side, length)) for start in range(0, length, side)]
        for length, side in zip(array.shape, sides, strict=True)
    ]
    with interruptions.held() as let_through:
        pool = ThreadPoolExecutor(usable_cpus())
        try:
            for _ in pool.map(work, itertools.product(*spans)):
                let_through()
        finally:
            pool.shutdown(cancel_futures=True)
