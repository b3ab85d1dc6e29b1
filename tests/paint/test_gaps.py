"""`gap`: paint fills a room right into its corners, and stops at the doorway."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import floodplane as fp
from floodplane import paint

PAINT = 7
EIGHT = np.ones((3, 3), bool)


def reached(page, seed, gap, **options):
    return paint.bucket(page, seed, PAINT, gap=gap, **options) != page


def blank(height, width):
    return np.full((height, width), 255, np.uint8)


def room(size=40, margin=12, door=5, at=15):
    page = blank(size + 2 * margin, size + 2 * margin)
    inside = np.zeros(page.shape, bool)
    page[margin:-margin, margin:-margin] = 0
    inside[margin + 1 : -margin - 1, margin + 1 : -margin - 1] = True
    page[inside] = page[margin, margin + at : margin + at + door] = 255
    return page, inside


def test_a_break_leaks_without_gap():
    page, _ = room()
    assert reached(page, (30, 30), 0)[0, 0]


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("at", [1, 3, 15, 34])
@pytest.mark.parametrize("seed", [(30, 30), (13, 13), (50, 50), (30, 13), (13, 29), (13, 26)])
def test_room_is_painted_exactly(seed, at, connectivity):
    page, inside = room(at=at)
    assert np.array_equal(reached(page, seed, 6, connectivity=connectivity), inside)


@pytest.mark.parametrize("door", [1, 2, 3, 4, 5, 8, 13, 70])
def test_gap_is_the_widest_break_that_holds(door):
    page, inside = room(size=130, margin=110, door=door)
    assert np.array_equal(reached(page, (150, 150), door), inside)
    assert reached(page, (150, 150), door - 1)[0, 0]


@pytest.mark.parametrize("gap", [3, 20, 10**9])
def test_room_smaller_than_the_gap_still_holds(gap):
    page, inside = room(size=9, door=3, at=3)
    assert np.array_equal(reached(page, (16, 16), gap), inside)
    assert not reached(page, (0, 0), gap)[inside].any()


@pytest.mark.parametrize("margin", range(1, 12))
def test_paint_keeps_out_of_a_narrow_channel_behind_the_break(margin):
    page, inside = room(margin=margin)
    assert np.array_equal(reached(page, (20, 20), 6), inside)
    around = reached(page, (-1, -1), 6)
    assert not around[inside].any()
    assert around[margin:][(page == 255)[margin:] & ~inside[margin:]].mean() > 0.9


def test_painting_both_sides_leaves_no_paper_in_the_doorway():
    for thickness in (1, 4, 15):
        page = blank(40, 80)
        page[:18, 30 : 30 + thickness] = page[23:, 30 : 30 + thickness] = 0
        left = paint.bucket(page, (0, 0), 1, gap=5)
        assert np.array_equal(np.flatnonzero((left == 1).any(axis=0)), np.arange(30))
        assert not (paint.bucket(left, (0, -1), 2, gap=5) == 255).any()


def test_seed_in_a_doorway_paints_it_and_one_side():
    page, inside = room()
    for column in range(27, 32):
        region = reached(page, (12, column), 6)
        assert region[12, 27:32].all()
        assert region[inside].all() != region[0, 0]


def test_line_that_stops_short_of_the_edge_holds():
    page = blank(30, 60)
    page[4:, 30] = 0
    assert reached(page, (9, 9), 4).sum() == 30 * 30


def test_two_doors_of_different_widths():
    page, inside = room()
    page[51, 20:22] = 255
    assert np.array_equal(reached(page, (30, 30), 6), inside)


def test_dotted_outline_holds():
    page, inside = room(size=41, door=0)
    page[np.arange(65) % 4 != 0] = page[:, np.arange(65) % 4 != 0] = 255
    assert np.array_equal(reached(page, (30, 30), 3), inside)


def test_marks_within_a_room_are_painted_around():
    page, inside = room(size=70)
    page[30:50, 30:42:3] = page[70:74, 20:70:7] = page[60, 14:60:2] = 0
    assert np.array_equal(reached(page, (20, 20), 6), inside & (page == 255))


def outlines():
    turns = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    yield 45 * np.stack([np.cos(turns), 0.8 * np.sin(turns)], axis=1)
    yield np.array([(0, -35), (35, -35), (35, 35), (-35, 35), (-35, -35)])


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize(
    ("thickness", "style"), [(1, cv2.LINE_8), (1, cv2.LINE_AA), (3, cv2.LINE_AA)]
)
@pytest.mark.parametrize("gap", [3, 6, 12])
def test_slanted_and_curved_lines(gap, thickness, style, connectivity):
    for outline in outlines():
        for angle in np.radians(np.arange(0, 180, 7.5)):
            turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            points = outline @ turn + 75
            whole = blank(150, 150)
            cv2.polylines(whole, [np.int32(points * 16)], True, 0, thickness, style, 4)
            inside, line = fp.flood(whole, (75, 75)), whole != 255
            rows, columns = np.indices(whole.shape)
            offsets = np.stack([columns, rows], axis=-1) - points[0]
            radial = (points[0] - 75) / np.hypot(*(points[0] - 75))
            erased = (abs(offsets @ (radial[::-1] * (1, -1))) < (gap - 1) / 2) & (
                abs(offsets @ radial) < 12
            )
            page = np.where(erased, 255, whole).astype(np.uint8)
            region = reached(page, (75, 75), gap, connectivity=connectivity)
            assert not (region & ~inside & ~line).any()
            # A straight door may cut a pixel's depth off a curve.
            assert not (inside & ~region & ~ndimage.binary_dilation(erased & line, EIGHT)).any()


@pytest.mark.parametrize("style", [cv2.LINE_8, cv2.LINE_AA])
@pytest.mark.parametrize("gap", [2, 6, 25])
def test_strands_of_hair_are_painted_to_their_tips(gap, style):
    for angle in np.radians(np.arange(0, 90, 6)):
        turns = angle + np.linspace(0, 2 * np.pi, 18, endpoint=False)
        radii = np.tile([25, 110], 9)
        turns[1::2] += 0.3
        star = 120 + radii[:, None] * np.stack([np.cos(turns), np.sin(turns)], axis=1)
        page = cv2.polylines(blank(240, 240), [np.int32(star)], True, 0, 1, style)
        inside = fp.flood(page, (120, 120))
        cells = np.argwhere(inside)
        tip = cells[np.hypot(*(cells - 120).T).argmax()]
        assert np.array_equal(reached(page, (120, 120), gap), inside)
        assert np.array_equal(reached(page, tip, gap), inside)


def test_strand_that_is_open_at_its_tip_is_painted_up_to_there():
    page = blank(60, 140)
    cv2.polylines(page, [np.array([(110, 28), (15, 15), (15, 45), (110, 32)])], False, 0)
    region = reached(page, (30, 20), 10)
    assert region[30, 16:107].all()
    assert not region[:, 111:].any()


def test_region_narrower_than_the_gap_is_painted_whole():
    page = np.zeros((30, 90), np.uint8)
    page[5:8, 5:85] = page[5:25, 40:42] = 255
    assert np.array_equal(reached(page, (6, 6), 10), page == 255)


def test_diagonal_steps_reach_crannies_but_not_rooms():
    page = blank(30, 30)
    np.fill_diagonal(page, 0)
    page[:4, -4:] = 0
    page[[3, 2, 1], [-4, -3, -2]] = 255
    page[3, -5] = page[4, -4] = 0
    assert np.array_equal(reached(page, (0, 9), 1, connectivity=8), np.triu(page == 255))


@st.composite
def scribbles(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    height, width = draw(st.integers(1, 70)), draw(st.sampled_from([1, 5, 31, 63, 64, 65, 128]))
    page = blank(height, width)
    page[rng.random(page.shape) < draw(st.sampled_from([0, 0.003, 0.03, 0.3]))] = 0
    for _ in range(draw(st.integers(0, 14))):
        start, end = rng.integers(0, (width, height), (2, 2)).tolist()
        cv2.line(page, start, end, 0, int(rng.integers(1, 4)))
    return page, (int(rng.integers(height)), int(rng.integers(width)))


@settings(max_examples=300)
@given(scribbles(), st.integers(1, 9), st.sampled_from([4, 8]))
def test_gap_gives_a_connected_part_of_the_plain_fill(scribble, gap, connectivity):
    page, seed = scribble
    region = reached(page, seed, gap, connectivity=connectivity)
    assert region[seed]
    assert not (region & ~fp.flood(page, seed, connectivity=connectivity)).any()
    assert np.array_equal(fp.flood(region, seed, connectivity=8), region)
    assert np.array_equal(
        region, reached(np.asfortranarray(page), seed, gap, connectivity=connectivity)
    )


def fitting(mask, side):
    """Where a square fits, by its top left corner."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(mask, (0, side - 1)), (side, side))
    return windows.all(axis=(2, 3))


@settings(max_examples=400)
@given(scribbles(), st.integers(1, 7), st.sampled_from([4, 8]))
def test_paint_never_joins_rooms_between_which_a_wider_square_cannot_slide(
    scribble, gap, connectivity
):
    page, seed = scribble
    region = reached(page, seed, gap, connectivity=connectivity)
    rooms, _ = ndimage.label(fitting(page == page[seed], gap + 1))
    assert len(np.unique(rooms[fitting(region, 2 * gap + 4)])) <= 1


def test_space_between_a_mark_and_the_outline_is_painted():
    page, inside = room()
    cv2.circle(page, (24, 24), 6, 0, cv2.FILLED)
    page[13:20, 15] = 0
    assert np.array_equal(reached(page, (40, 40), 8), inside & (page == 255))


@pytest.mark.parametrize("connectivity", [4, 8])
def test_missing_pixels_count_the_same_at_any_slant(connectivity):
    for rise in range(-60, 61, 4):
        whole = cv2.line(blank(140, 61), (0, 70 - rise // 2), (60, 70 + rise // 2), 0)
        above, page = fp.flood(whole, (0, 0)), whole.copy()
        page[:, 28:33] = 255
        beside_the_break = (int(whole[:, 27].argmin()) - 1, 27)
        for seed in ((0, 0), beside_the_break):
            region = reached(page, seed, 5, connectivity=connectivity)
            assert not (region & ~above & (whole == 255)).any()
            assert (above & ~region).sum() <= 2
        assert reached(page, (0, 0), 4)[-1, -1]
