"""Where a Dask graph runs: on this machine's threads, or on a cluster."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import click
from dask.callbacks import Callback
from dask.delayed import Delayed
from dask.system import CPU_COUNT

from .._grid import MOST_THREADS
from .progress import Progress

Compute = Callable[[Delayed], Any]


def scheduler(
    address: str | None, threads: int | None, progress: Progress
) -> contextlib.AbstractContextManager[Compute]:
    return _threads(threads, progress) if address is None else _cluster(address, progress)


@contextlib.contextmanager
def _threads(threads: int | None, progress: Progress) -> Iterator[Compute]:
    def advance(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        done = len(state["finished"])
        progress.advance(done, done + sum(len(state[s]) for s in ("ready", "waiting", "running")))

    # A pool of its own, since leaving it waits for the tasks that are running.
    pool = ThreadPoolExecutor(min(threads or CPU_COUNT, MOST_THREADS))
    with pool, Callback(posttask=advance):  # type: ignore[no-untyped-call]
        yield lambda work: work.compute(scheduler="threads", pool=pool)  # type: ignore[no-untyped-call]


@contextlib.contextmanager
def _cluster(address: str, progress: Progress) -> Iterator[Compute]:
    import distributed
    from distributed.comm.core import CommClosedError
    from distributed.diagnostics.progressbar import TextProgressBar

    class Watch(TextProgressBar):
        def _draw_bar(self, remaining: int, all: int, **_: Any) -> None:
            progress.advance(all - remaining, all)

        def _draw_stop(self, **_: Any) -> None:
            pass

    def compute(work: Delayed) -> Any:
        future = client.compute(work)
        try:
            if progress.is_shown:
                Watch([future], client.scheduler.address)  # type: ignore[no-untyped-call]
            return future.result()
        except (distributed.KilledWorker, distributed.CancelledError, CommClosedError) as error:
            raise click.ClickException(f"--scheduler {address} gave up: {error}") from error
        except ImportError as error:
            raise click.ClickException(
                f"--scheduler {address}: {error}; install 'floodplane[dask]' all over the cluster"
            ) from error

    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # a failure is one message
    try:
        client: Any = distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise click.ClickException(f"--scheduler {address} cannot be reached: {error}") from error
    with client:
        yield compute
