"""Working through many files in several processes, since decoders hold the GIL."""

import contextlib
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from itertools import takewhile
from multiprocessing.synchronize import Semaphore
from typing import TypeVar

import click

from floodplane import _interruptions as interruptions
from floodplane._cli import process, spare_imports

S = TypeVar("S")
T = TypeVar("T")

# These are a worker's own.
_at_work = threading.Lock()
_stops: list[Semaphore] = []


@contextlib.contextmanager
def side_by_side(
    work: Callable[[Iterator[S]], T], lots: Sequence[Sequence[S]], processes: int
) -> Iterator[Iterator[T]]:
    """Give the results of a function on each of some lots of files, in their order.

    If the block is left early, a worker finishes the file that it is on, and starts no other.
    """
    stop = multiprocessing.Semaphore(0)  # unlike an event, no killed worker can leave it locked
    pool = ProcessPoolExecutor(processes, initializer=_start_worker, initargs=(stop,))
    try:
        yield pool.map(partial(_work_on, work), lots)
    except BrokenExecutor as error:
        cause = "a worker was killed, perhaps for memory; try --workers 1"
        raise click.ClickException(cause) from error
    finally:
        for _ in range(processes):  # one for each, since to look is to take it for a moment
            stop.release()
        pool.shutdown(cancel_futures=True)


def _start_worker(stop: Semaphore) -> None:
    for number in set(interruptions.STOPS) - {signal.SIGTERM}:  # those of the terminal
        signal.signal(number, signal.SIG_IGN)
    # Only a forked worker has inherited these.
    process.hide_printing()
    spare_imports.hide()
    gc.freeze()
    _stops.append(stop)
    threading.Thread(target=_end_with_parent, args=[stop], daemon=True).start()


def _end_with_parent(stop: Semaphore) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    stop.release()
    with _at_work:
        os._exit(1)


def _work_on(work: Callable[[Iterator[S]], T], lot: Sequence[S]) -> T:
    with _at_work, process.libraries_silenced(), process.stopping_cleanly():
        return work(takewhile(lambda _: not _is_stopped(), lot))


def _is_stopped() -> bool:
    (stop,) = _stops
    if is_stopped := stop.acquire(block=False):
        stop.release()
    return is_stopped
