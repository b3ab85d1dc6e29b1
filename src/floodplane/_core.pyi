"""The compiled loops. Arrays come arranged by the grid, with channels, if any, last."""

from collections.abc import Sequence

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

def narrow(layout: Layout, floats: Array, for_nan: int, out: Array, /) -> bool:
    """Copy floats to dense uint16 or int32, and return whether all of them fit exactly."""

def bounds(layout: Layout, cells: bytes | Words, /) -> tuple[int, list[int], list[int]]:
    """How many cells a sparse or a dense mask has, and where their box starts and stops."""

def crop(layout: Layout, cells: bytes, out: Words, /) -> None:
    """Set the cells in a blank mask of the words that their box covers."""

def find_first(layout: Layout, conditions: list[Condition], /) -> int:
    """The bit position of the first cell that meets every condition, or -1."""

def spread(
    layout: Layout, open: Words, reached: Words, links: LinkRule | None, effort: Effort, /
) -> None:
    """Turn the seeds in `reached` into the pieces of `open` that hold one."""

def fill_and_measure(
    layout: Layout,
    conditions: list[Condition],
    seed: int,
    budget: int,
    effort: Effort,
    targets: list[tuple[Array, bytes]],
    /,
) -> tuple[int, list[int], list[int]]:
    """Paint a seed's region in each array with the bytes beside it, and return its `bounds`."""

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

def label_integers(
    layout: Layout, is_empty: list[Condition], most_32_bit: int, out: Array, /
) -> None:
    """Number the pieces of each value in the order of memory, in an array of int32 zeros."""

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

def watershed(
    layout: Layout,
    surface: Array,
    open: Words,
    labels: Array,
    last_label: int,
    least_height: int,
    strips: int,
    /,
) -> None:
    """Spread contiguous labels in place. Their items have room for the heights above the last."""

def find_below(
    layout: Layout, surface: Array, cells: Words, others: Words, or_level: bool, out: Words, /
) -> None:
    """Write the cells that have a higher neighbour among the others, or also a level one."""

# The square of a step along each axis, or 0 if it is not connected, and the greatest that counts.
_Metric = tuple[list[float], float]

def measure_straight(
    layout: Layout,
    metric: _Metric,
    solid: Words,
    links: LinkRule | None,
    scale: float | None,
    out: Array,
    /,
) -> None:
    """Write the root of `scale` times each squared distance or, without a scale, the square."""

def grow_straight(
    layout: Layout,
    metric: _Metric,
    others: Words,
    targets: Words,
    labels: Array,
    label_bits: int,
    out: Array,
    squares: Array | None,
    /,
) -> None:
    """Copy unsigned labels, and give the targets that of the nearest cell not among `others`."""

def lower_squares(layout: Layout, metric: _Metric, squares: Array, labels: Array | None, /) -> None:
    """Transform each layer of float64 squares in place, with their uint64 labels."""

# A cell's sides, the axis that has a list of those for each position, the costs and their least.
_Steps = tuple[list[float], int | None, Array | None, float]

# The open cells, the seeds, steps with contiguous float costs, the longest way and a band's layers.
_Ways = tuple[Words, Words, _Steps, float, int]

def write_distances(layout: Layout, ways: _Ways, end: int | None, out: Array, /) -> None:
    """Write float64 distances. The search stops at `end`, which is an open cell's flat index."""

def write_nearest(layout: Layout, ways: _Ways, labels: Array, /) -> None:
    """Spread contiguous uint32 labels in place. They are 0 in all cells but the seeds."""

def shortest_path(
    layout: Layout,
    conditions: list[Condition],
    steps: _Steps,
    start: int,
    end: int,
    budget: int,
    distances: Array | None,
    /,
) -> bytes | None:
    """Find the int64 flat indices of a way's cells, by any `distances` from its end.

    Return None if that takes more visits than the budget, or meets a cost below the least.
    """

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

def find_eigenvalues(layout: Layout, triangles: Array, rows: int, out: Array, /) -> None: ...
def mark_corners(layout: Layout, spans: Array, offsets: Array, marks: Mask, /) -> None:
    """Mark the ends of spans that are corners of their list's convex hull."""

def measure_hulls(
    layout: Layout, spans: Array, offsets: Array, sides: Array, out: Array, /
) -> None:
    """Write the area of each list's convex hull, and its greatest and its least width."""

def find_middles(layout: Layout, values: Array, offsets: Array, middles: Array, /) -> None:
    """Write the two middle values of each list, which is left in another order."""

def count_contacts(layout: Layout, open: Words, links: LinkRule, strides: list[int], /) -> bytes:
    """Return records of int64: the bits of two values, a place, and their faces on each axis."""

def first_odd_row(board: Sequence[object], /) -> int:
    """Find the first row that is no list, tuple or string as long as row 0, or return -1."""

def repeats_a_row(board: Sequence[object], /) -> bool:
    """Tell whether one object stands for several rows."""

def recolored_rows(
    board: Sequence[object] | Array, row: int, column: int, color: object, /
) -> dict[int, list[object]]:
    """Flood the cells that equal one, and return a painted copy of each row that this enters."""

def trace_outlines(layout: Layout, framed: Array, count: int, /) -> tuple[bytes, bytes, bytes]:
    """Return int64: the x and y of corners, where each ring starts, and where each piece's do."""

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
    def find_least(self, strides: list[int], shift: int, least: Array, /) -> None: ...
    def rank(self, numbers: Array, limit: int, /) -> None:
        """Replace different numbers below a limit by their ranks, from 1."""

    def renumber(self, numbers: Array, /) -> None: ...
    def measure(self, sizes: Array, extents: list[tuple[Array, ...]], /) -> None:
        """Also write, for each arranged axis, the starts, the stops and the sums of indices."""

    def find_statistics(self, image: Array, statistics: Array, /) -> None:
        """Add to each one's count, sum, least and greatest, which lie side by side."""

    def count_neighbors(self, groups: Array, is_mask: bool, tally: int, counts: Array, /) -> None:
        """Count the pairs of neighbours within groups of pieces, or their Euler numbers."""

    def add_products(self, origins: Array, sums: Array, /) -> None:
        """Add up the products of each two indices along the connected axes."""

    def find_spans(self, places: Array, spans: Array, /) -> None:
        """Write the ends of each line of each piece, at the piece's place plus the line."""

    def add_squares(self, image: Array, centers: Array, sums: Array, /) -> None: ...
    def gather_values(self, image: Array, places: Array, values: Array, /) -> None:
        """Copy each piece's values from its place on. The places are used up."""

    def add_weighted(self, image: Array, weights: Array, sums: Array, /) -> None:
        """Add up the weights, and the values times those, which lie side by side."""

    def read_values(self, image: Array, values: Array, /) -> None: ...
    def find_values_around(self, image: Array, values: Array, distinct: Array, /) -> None: ...
    def find_largest_neighbors(self, sizes: Array, cells: Words, largest: Array, /) -> None: ...
    def choose_rooms(self, sizes: Array, labels: Array, max_size: int, largest: bool, /) -> None:
        """Replace each piece's label by that of its room."""

    def select(self, chosen: Mask, out: Words, /) -> None: ...
    def paint(self, chosen: Mask, values: Array, out: Array, /) -> None: ...
    def write(self, values: Array, out: Array, is_zeroed: bool, /) -> None: ...
