"""Which cells of a raster are empty, where the user has said and where they have not."""

from typing import NamedTuple

import numpy as np

from floodplane._color.picture import NEARLY_ALL
from floodplane._engine.arguments import is_auto
from floodplane._errors import THRESHOLD, ArgumentError, Keyword
from floodplane._raster.literals import Stored, store
from floodplane._raster.missing import masked, with_mask
from floodplane._raster.raster_data import RasterData
from floodplane._raster.samples import by_index
from floodplane._types import Array, Mask


class Background(NamedTuple):
    value: Stored | None
    is_clear: bool = False
    """It is transparent."""

    def with_missing_masked(self, block: RasterData, cells: Array) -> Array:
        """Mask the missing ones among a block's cells, unless those are the background."""
        coding, value = block.coding, self.value
        if value and coding.declares_missing and coding.missing(value.sample[None])[0]:
            assert block.missing is not None
            return with_mask(cells, block.missing & ~value.held_by(block))
        return masked(block, cells)


def find_background(
    image: RasterData, given: object, may_be_none: bool = False
) -> tuple[RasterData, Background]:
    """Settle the background: by default it is transparent if any pixel is, and otherwise 0.

    The image comes back by the indices of any palette, and widened if it had no room for that.
    """
    if image.coding.is_lossy:
        raise ArgumentError(
            "its compression is lossy, so no two pixels need be equal; make a mask with ", THRESHOLD
        )
    if image.colors and image.colors.palette is not None:
        image = image.map(by_index)
    if given is None or (isinstance(given, str) and given.lower() == "none"):
        return image, Background(None)
    if not is_auto(given):
        image, stored = store(image, given, "background")
    elif not _may_be_clear(image) or (clear := image.find(_is_clear)) is None:
        _check_zero_is_likely(image, may_be_none)
        image, stored = store(image, "0" if image.has_symbols else 0, "background")
    elif clear.colors and clear.colors.alpha:
        stored = Stored(np.zeros_like(clear.samples.ravel()))
    else:
        stored = Stored(clear.samples.ravel())
    is_clear = _may_be_clear(image) and bool(_is_clear(stored.as_cell(image)).any())
    return image, Background(stored, is_clear)


def _may_be_clear(image: RasterData) -> bool:
    colors = image.colors
    return bool(colors and (colors.alpha or colors.key or colors.has_clear_entries))


def _is_clear(block: RasterData) -> Mask:
    return np.asarray(block.picture.looked_up().samples[..., -1] == 0)


def _check_zero_is_likely(image: RasterData, may_be_none: bool) -> None:
    """Refuse a grid of symbols that has no 0, and a picture whose border suggests another value."""
    if image.has_symbols and "0" not in (symbols := np.unique(image.data).astype(str).tolist()):
        advice = (
            "say with ",
            Keyword("background"),
            f" which symbol is empty: {' '.join(symbols[:20])}",
        )
        if may_be_none:
            raise ArgumentError(
                *advice, ", or give ", Keyword("background", "none", "background=None")
            )
        raise ArgumentError(*advice)
    colors = image.colors
    if not (colors and image.look.may_widen and image.blocks is None and len(image.grid_shape) > 1):
        return
    if colors.palette is not None:
        edge = image.picture.border()
        index = np.bincount(edge[:, 0]).argmax()
        if index and np.mean(edge == index) >= NEARLY_ALL:
            raise ArgumentError(
                f"its border is palette entry {index}, not 0; say which is empty, as in ",
                Keyword("background", int(index)),
            )
    elif image.picture.looks_like_paper:
        raise ArgumentError(
            "its border is white; for ink on paper give ",
            Keyword("background", "white"),
            ", or else ",
            Keyword("background", 0),
        )
