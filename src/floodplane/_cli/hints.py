"""Advice on a flood that probably did not do what was meant."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

import floodplane as fp
from floodplane._cli.messages import hint
from floodplane._cli.tally import Tally
from floodplane._errors import count
from floodplane._public.raster import unwrapped
from floodplane._raster.raster_data import RasterData
from floodplane._raster.samples import as_seen, show

# A click that takes no more than this may have been stopped by grain, of up to this much of 255.
FEW_PIXELS = 200
GRAIN = 30


def on_reach(image: fp.Raster, seeds: list[Any], tally: Tally, otherwise: str = "") -> None:
    if tally.cells:
        return
    start = "nothing changed" if otherwise else "nothing was reached"
    if len(seeds) > 1 or not isinstance(seeds[0], np.ndarray):
        hint(f"{start}: {otherwise}the rule lets the flood into no cell where it starts")
    elif (
        cell := unwrapped(image).cell(tuple(seeds[0][0]))
    ).missing is not None and cell.missing.any():
        hint(f"{start}: the seed is on nodata; add --from nodata to cross it")
    else:
        hint(f"{start}: {otherwise}the seed's cell is {show(cell)}, which the rule keeps out")


def on_fill(
    raster: fp.Raster, seeds: list[Any], value: str, rule: Mapping[str, Any], tally: Tally
) -> None:
    image = unwrapped(raster)
    has_bounds = bool(rule.keys() & {"low", "high", "boundary"})
    if has_bounds or "where" in rule or image.may_be_missing:
        on_reach(raster, seeds, tally, f"the region is {value} already, or ")
    elif not tally.cells:
        hint(f"nothing changed: the region is {value} already")
    is_few = 0 < tally.cells <= min(FEW_PIXELS, math.prod(image.grid_shape) / FEW_PIXELS)
    is_picture = image.colors and len(image.grid_shape) == 2
    if is_few and is_picture and not has_bounds and rule["compare"] == "seed":
        _on_grain(image, max(rule.get("tolerance", [0])), tally)


def _on_grain(image: RasterData, tolerance: float, tally: Tally) -> None:
    """Say so if a click on a picture was stopped at once, by pixels that look much the same."""
    ends = zip(tally.box, image.grid_shape, strict=True)
    near = as_seen(
        image.cropped(tuple(slice(max(s.start - 1, 0), min(s.stop + 1, n)) for s, n in ends))
    )
    assert near.colors is not None
    pixels = near.samples.reshape(-1, near.samples.shape[-1])
    grain = GRAIN * near.colors.peak // 255
    apart = abs(pixels - np.median(pixels, axis=0)).max(axis=1)
    if tolerance < grain and np.count_nonzero(apart <= grain) > max(tally.cells, len(apart) / 2):
        hint(
            f"only {count(tally.cells, 'pixel')} matched; scans and JPEGs are uneven, so try "
            f"--tolerance {grain}, and --specks 20 for the grains that are left"
        )
