"""Where the blocks of a file are worked on: this machine's threads, or a Dask cluster."""

import contextlib
from collections.abc import Callable, Iterator, Sequence, Sized
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from floodplane import _interruptions as interruptions
from floodplane._engine import usable_cpus
from floodplane._engine.grid import MOST_THREADS

S = TypeVar("S")
T = TypeVar("T")


class Scheduler(NamedTuple):
    address: str | None = None
    workers: int | None = None
    advance: Callable[[int, int], None] | None = None
    """It is told how many tasks are done, and of how many."""

    @property
    def threads(self) -> int:
        return min(self.workers or usable_cpus(), MOST_THREADS)


_current = ContextVar("scheduler", default=Scheduler())  # noqa: B039  # it cannot be changed
current = _current.get


def is_chosen() -> bool:
    """Whether a scheduler has been set. If not, a user's Dask array runs where Dask is told to."""
    return current() != Scheduler()


@contextlib.contextmanager
def using(scheduler: Scheduler) -> Iterator[None]:
    token = _current.set(scheduler)
    try:
        yield
    finally:
        _current.reset(token)


def mapped(
    work: Callable[[S], T], items: Sequence[S], workers: int | None = None, shown: bool = False
) -> Iterator[T]:
    """Map a function on threads, none of which is still at work when this ends or raises."""
    scheduler = current()._replace(workers=workers) if workers else current()
    if len(items) < 2 or scheduler.threads < 2:
        yield from map(work, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    with interruptions.held() as let_through:
        pool = ThreadPoolExecutor(scheduler.threads)
        try:
            for done, result in enumerate(pool.map(work, items), 1):
                let_through()
                if shown and scheduler.advance:
                    scheduler.advance(done, len(items))
                yield result
        finally:
            pool.shutdown(cancel_futures=True)


def compute(work: Any) -> Any:
    """Run a Dask graph. When it returns or raises, no task is running on this machine."""
    from concurrent.futures import ThreadPoolExecutor

    from dask.threaded import get

    scheduler = current()
    if scheduler.address:
        from floodplane._chunked import cluster

        return cluster.compute(work, scheduler.address, scheduler.advance)

    let_through: Callable[[], None] | None = None

    def start(*_: object) -> None:  # planning may take long, and is safe to interrupt
        nonlocal let_through
        let_through = stack.enter_context(interruptions.held())

    def advance(
        key: object, result: object, graph: object, state: dict[str, Sized], _: object
    ) -> None:
        assert let_through is not None
        let_through()
        if scheduler.advance:
            done, left = len(state["finished"]), ("ready", "waiting", "running")
            scheduler.advance(done, done + sum(len(state[name]) for name in left))

    # As an argument they are this call's alone. A `Callback` would be every thread's.
    callbacks = [(None, start, None, advance, None)]
    # A pool of its own, since leaving it waits for the tasks that are running.
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(scheduler.threads) as pool:
        # Given the scheduler's name, Dask would import distributed.
        return work.compute(scheduler=get, pool=pool, callbacks=callbacks)
