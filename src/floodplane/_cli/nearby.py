"""A flood from listed seeds in a store, which reads only the chunks that it reaches."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

from floodplane import _interruptions as interruptions
from floodplane._chunked.frontier import Frontier
from floodplane._cli.job import Job
from floodplane._cli.report import Tally
from floodplane._cli.rules import Rule, starts_and_walls
from floodplane._cli.seeds import Seeds
from floodplane._cli.source import Source
from floodplane._cli.streaming import StreamedSource, Visitor
from floodplane._ops.flood_region import plan_region
from floodplane._raster.raster import Raster, StoreTarget, Target
from floodplane._types import Array, Box

# A flood that goes further is faster, and takes less memory, as two passes over the whole store.
LARGEST_SHARE = 1 / 4  # of the chunks
MOST_BYTES = 256 << 20  # of their faces


class _Prepared:
    """An array, as `flood_region` reads a store."""

    attrs = None

    def __init__(self, raster: Raster, prepare: Callable[[Raster], Array]) -> None:
        assert raster.blocks is not None
        self._raster, self._prepare, self._axes = raster, prepare, len(raster.shape)
        meta = prepare(raster.shrunk())
        self.shape = raster.shape + meta.shape[self._axes :]
        self.chunks = raster.without_channels(raster.blocks.chunks) + meta.shape[self._axes :]
        self.dtype, self.ndim = meta.dtype, meta.ndim

    def __getitem__(self, box: Box) -> Array:
        return self._prepare(self._raster.cropped(box[: self._axes]))

    def __and__(self, other: Any) -> "_Prepared":
        return _Prepared(self._raster, lambda block: self._prepare(block) & other[block.box])


class _NearbySource(StreamedSource):
    """Its answer is a `Frontier`, and the result is 0 wherever that has not been."""

    def each(self, prepare: Callable[[Raster], Array]) -> Any:
        return _Prepared(self.raster, prepare)

    def _visit(
        self, answer: Frontier, visitor: Visitor, result: Target | None
    ) -> Sequence[tuple[Tally, Any]]:
        if result:
            cast(StoreTarget, result).write_zeros()
        places, parts = answer.places(), []
        with interruptions.held() as let_through:
            for part in answer.each(lambda place: visitor(*answer.part(place)), places):
                let_through()
                parts.append(part)
                self._scheduler.progress.advance(len(parts), len(places))
        return parts


def follow_region(job: Job, seeds: Seeds, rule: Rule) -> tuple[Source, Frontier] | None:
    """What to deliver for a flood in a store, if it starts from points and stays near them."""
    if seeds.start or seeds.seeds_file or job.flags.scheduler or job.channels.are_apart:
        return None
    assert isinstance(job.source, StreamedSource)
    source = job.source.as_a(_NearbySource)
    (points,), where = starts_and_walls(replace(job, source=source), seeds)
    cells_of, keywords = rule.as_keywords(source.raster)
    keywords |= job.grid.keywords | {"workers": source.threads}
    frontier = Frontier(*plan_region(source.each(cells_of), points, where, **keywords))
    most_chunks = math.prod(frontier.counts) * LARGEST_SHARE
    with interruptions.held() as let_through:
        for chunks in frontier.spread():
            let_through()
            if chunks > most_chunks or frontier.nbytes > MOST_BYTES:
                return None
    return source, frontier
