"""The compiled loops. Arrays come arranged by the grid, with channels, if any, last."""

from floodplane._types import Array, Condition, Effort, Layout, LinkRule, Mask, Words

def cpu_has_avx2() -> bool: ...
def select(
    layout: Layout, conditions: list[Condition], strays: list[Condition], out: Words, /
) -> bool:
    """Write the cells that meet every condition; return whether another meets all `strays`."""

def flood_nearby(
    layout: Layout,
    conditions: list[Condition],
    links: LinkRule | None,
    seeds: list[int],
    budget: int,
    most_cells: int,
    /,
) -> bytes | None:
    """The region as pairs of a word's position and bits, or None if it is over the budget.

    It stops as soon as it has found more than `most_cells`.
    """

def bounds(layout: Layout, cells: bytes, /) -> tuple[int, list[int], list[int]]:
    """How many cells a sparse mask has, and where their box starts and stops."""

def crop(layout: Layout, cells: bytes, out: Words, /) -> None:
    """Set the cells in a blank mask of the words that their box covers."""

def find_first(layout: Layout, conditions: list[Condition], /) -> int:
    """The bit position of the first cell that meets every condition, or -1."""

def spread(
    layout: Layout, open: Words, reached: Words, links: LinkRule | None, effort: Effort, /
) -> None:
    """Turn the seeds in `reached` into the pieces of `open` that hold one."""

def flood_from_seed(
    layout: Layout,
    conditions: list[Condition],
    seed: int,
    budget: int,
    effort: Effort,
    value: bytes | None,
    out: Array,
    /,
) -> bool:
    """Write the first condition's array with the region painted or, without `value`, the region.

    Return False if the strides forbid it.
    """

def fill_holes_in_mask(
    layout: Layout, is_empty: list[Condition], edges: int, effort: Effort, out: Array, /
) -> bool:
    """Return False if the strides forbid it, or unless the other cells have just one value."""

def spread_by_offsets(
    layout: Layout,
    steps: list[tuple[tuple[int, ...], Words | None]],
    open: Words,
    reached: Words,
    /,
) -> None:
    """Grow `reached` by steps: each an offset and the cells that may take it, or None for all."""

def write_edges(layout: Layout, axes: int, out: Words, /) -> None:
    """Write the cells at both ends of the arranged axes whose bits are set."""

def dilate(layout: Layout, cells: Words, out: Words, /) -> None:
    """Write the cells and their neighbours."""

def fill_depressions(
    layout: Layout,
    surface: Array,
    outlets: Words,
    voids: Words,
    out: Array,
    out_is_new: bool,
    most_32_bit: int,
    /,
) -> bool:
    """Write the filled surface, or return False if some cell has no way to an outlet."""

def paint(layout: Layout, cells: Words, value: bytes, out: Array, /) -> None: ...
def paint_sparse(layout: Layout, cells: bytes, value: bytes, out: Array, /) -> None: ...
def paint_copy(
    layout: Layout, cells: Words, value: bytes, source: Array, out: Array, interruptible: bool, /
) -> bool:
    """Copy `source` and paint in one pass. Return False if the strides forbid it."""

def paint_both(
    layout: Layout, cells: Words, value: bytes, rest: bytes, out: Array, interruptible: bool, /
) -> bool:
    """Write `value` to the cells and `rest` to all others, or return False as above."""

class Pieces:
    def __init__(self, layout: Layout, open: Words, links: LinkRule | None, /) -> None: ...
    @property
    def count(self) -> int: ...
    def look_up(self, positions: Array, /) -> None:
        """Replace each bit position by its piece, or -1."""

    def measure(self, sizes: Array, /) -> None: ...
    def find_holding(self, cells: Words, found: Mask, /) -> None: ...
    def select(self, chosen: Mask, out: Words, /) -> None: ...
    def values_around(self, image: Array, values: Array, distinct: Array, /) -> None: ...
    def paint(self, chosen: Mask, values: Array, out: Array, /) -> None: ...
