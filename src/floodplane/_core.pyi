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
    """Return False if the strides forbid it, or if no one value is there to fill holes with."""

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

def widen_squares(layout: Layout, corners: Words, step: int, out: Words, /) -> None:
    """From the corners of squares that fit, write those of squares that are `step` wider."""

def cut_points(layout: Layout, cells: Words, out: Words, /) -> None: ...
def shut_doors(layout: Layout, plan: list[Words], side: int, /) -> bytes:
    """Draw the doors that a square of some side calls for. Returns their bit positions."""

# The surface, the marker, the outlets, the missing cells, and whether high values count as low.
_Terrain = tuple[Array, Array | None, Words, Words, bool]

# In 64 bits: a node and a height for each item, and the passes. Then the number of nodes, and
# whether a basin was cut off.
_Graph = tuple[bytes, bytes, bytes, int, bool]

def write_levels(
    layout: Layout,
    terrain: _Terrain,
    positions: Array,
    levels: Array,
    out: Array,
    must_drain: bool,
    out_is_new: bool,
    most_32_bit: int,
    /,
) -> bool:
    """Write each cell's level, given those of the basins at some bit positions."""

def drain_flats(layout: Layout, terrain: _Terrain, most_32_bit: int, /) -> None: ...
def spill_graph(layout: Layout, terrain: _Terrain, positions: Array, most_32_bit: int, /) -> _Graph:
    """The graph of the basins at some bit positions, which are its items."""

def contract(passes: Array, kept: Mask, /) -> _Graph:
    """The graph of the kept nodes. Its items are all the nodes."""

def dilate_under(layout: Layout, levels: Array, mask: Array, steps: list[int], /) -> None:
    """Reconstruct flat, padded floats in place, by steps that need not have opposites."""

def watershed(layout: Layout, surface: Array, open: Words, labels: Array, strips: int, /) -> None:
    """Spread contiguous labels in place. They are as wide as the surface, and 4 bytes or more."""

def find_below(
    layout: Layout, surface: Array, cells: Words, others: Words, or_level: bool, out: Words, /
) -> None:
    """Write the cells that have a higher neighbour among the others, or also a level one."""

def add_squares_along(layout: Layout, squares: Array, axis: int, side: float, /) -> None:
    """One axis of the squared Euclidean distance, in contiguous uint32 or float64."""

# The open cells, the seeds, a cell's sides, contiguous costs in float32 or 64, and the least cost.
_Ways = tuple[Words, Words, list[float], Array | None, float]

def write_distances(
    layout: Layout, ways: _Ways, limit: float, band: int, out: Array, /
) -> None: ...
def shortest_path(layout: Layout, ways: _Ways, end: int, /) -> bytes:
    """The int64 flat indices of the cells from a seed to the one at `end`."""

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
    """Arrays that are read have `count` entries. Those that are added up in have `parts`."""

    def __init__(
        self, layout: Layout, open: Words, links: LinkRule | None, most_32_bit: int, /
    ) -> None: ...
    @property
    def count(self) -> int: ...
    @property
    def parts(self) -> int: ...
    def look_up(self, positions: Array, /) -> None:
        """Replace each bit position by its piece, or -1."""

    def count_cells(self, sizes: Array, /) -> None: ...
    def find_holding(self, cells: Words, found: Mask, /) -> None: ...
    def find_least(self, strides: list[int], least: Array, /) -> None: ...
    def rank(self, numbers: Array, limit: int, /) -> None:
        """Replace different numbers below a limit by their ranks, from 1."""

    def renumber(self, numbers: Array, /) -> None: ...
    def measure(self, sizes: Array, extents: list[tuple[Array, ...]], /) -> None:
        """Also write, for each arranged axis, the starts, the stops and the sums of indices."""

    def find_statistics(self, image: Array, statistics: Array, /) -> None:
        """Add to each one's count, sum, least and greatest, which lie side by side."""
    def read_values(self, image: Array, values: Array, /) -> None: ...
    def find_values_around(self, image: Array, values: Array, distinct: Array, /) -> None: ...
    def find_largest_neighbors(self, sizes: Array, cells: Words, largest: Array, /) -> None: ...
    def choose_rooms(self, sizes: Array, labels: Array, max_size: int, largest: bool, /) -> None:
        """Replace each piece's label by that of its room."""

    def select(self, chosen: Mask, out: Words, /) -> None: ...
    def paint(self, chosen: Mask, values: Array, out: Array, /) -> None: ...
    def write(self, values: Array, out: Array, is_zeroed: bool, /) -> None: ...
