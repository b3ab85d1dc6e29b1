"""Levels: depressions and reconstruction against their peers, and the size of chunks' summaries."""

import statistics
from collections.abc import Iterator, Sequence
from functools import partial

import dask.array as da
import diplib
import nibabel
import numpy as np
import rasterio
import SimpleITK
import topotoolbox
import workloads
from chunked import SUMMARY_COLUMNS, stage_bytes
from scipy import ndimage
from timing import duration, in_turns, seconds, table
from workloads import Array

import floodplane as fp

SIDE = 3000
CHUNK = 512
OUR_COLUMNS = "floodplane", "Speed-up", "On one thread"
TERRAINS = {"Potholes": "potholes", "New Zealand": "nz_elev", "Tidal flat": "lidar_10m_tests"}


def real_terrains(side: int) -> Iterator[tuple[str, Array]]:
    for name, stem in TERRAINS.items():
        if path := workloads.data_file(f"dem/{stem}.tif"):
            with rasterio.open(path) as file:
                tile = file.read(1, masked=True).filled(np.nan)
            yield name, np.pad(tile, [(0, side - length) for length in tile.shape], "symmetric")


def mean_row(ratios: Sequence[float], before: int, after: int) -> list[str]:
    mean = f"**{statistics.geometric_mean(ratios):.1f}x**"
    return ["**Geometric mean**", *[""] * before, mean, *[""] * after]


def _by_topotoolbox(surface: Array) -> Array:
    grid = topotoolbox.GridObject()
    grid.z = surface
    return np.asarray(grid.fillsinks().z)


def _time_depressions(name: str, surface: Array) -> tuple[float, list[str]]:
    # The order in memory can change TopoToolbox's time sixfold, so it is given the better one.
    rivals = (partial(_by_topotoolbox, surface.copy(order)) for order in "CF")
    rival, ours = min(rivals, key=seconds), partial(fp.fill_depressions, surface)
    assert np.array_equal(ours(), rival(), equal_nan=True), f"wrong result on {name}"
    jobs = rival, ours, partial(ours, workers=1), partial(ours, drain=True)
    theirs, plain, alone, drained = in_turns(*jobs, rounds=5)
    ratios = f"{theirs / plain:.1f}x", f"{theirs / alone:.1f}x", f"{drained / plain:.1f}"
    return theirs / plain, [name, duration(theirs), duration(plain), *ratios]


def depressions() -> str:
    real = [_time_depressions(*terrain) for terrain in real_terrains(SIDE)]
    rows = [row for _, row in real]
    if real:
        rows.append(mean_row([ratio for ratio, _ in real], 2, 2))
    rows.append(_time_depressions("Fractal, synthetic", workloads.terrain(SIDE))[1])
    return table(["Terrain", "TopoToolbox", *OUR_COLUMNS, "`drain`, in plain fills"], rows)


def _images() -> Iterator[tuple[str, Array]]:
    colors = workloads.photograph()[:SIDE, :SIDE]
    grey = colors @ np.float32([0.299, 0.587, 0.114])
    yield "Photograph, uint8", grey.round().astype(np.uint8)
    yield "Photograph, float32", grey
    if path := workloads.data_file("medical/mni152_t1.nii.gz"):
        yield "Brain, uint8", np.ascontiguousarray(nibabel.load(path).dataobj)


def _by_diplib(marker: Array, mask: Array, method: str = "dilation") -> Array:
    return np.asarray(diplib.MorphologicalReconstruction(marker, mask, 1, method))


def _by_itk(marker: Array, mask: Array) -> Array:
    images = map(SimpleITK.GetImageFromArray, (marker, mask))
    return SimpleITK.GetArrayFromImage(SimpleITK.ReconstructionByDilation(*images))


def _time_reconstruction(name: str, mask: Array) -> tuple[float, list[str]]:
    marker = np.maximum(mask, 20) - 20
    rivals = {"DIPlib": partial(_by_diplib, marker, mask), "ITK": partial(_by_itk, marker, mask)}
    ours = partial(fp.reconstruct, marker, mask)
    # ITK's float32 result is a few last places off the exact one.
    assert np.array_equal(ours(), rivals["DIPlib"]()), f"wrong result on {name}"
    *theirs, both, alone = in_turns(*rivals.values(), ours, partial(ours, workers=1), rounds=5)
    best, peer = min(zip(theirs, rivals, strict=True))
    ratios = f"{best / both:.1f}x", f"{best / alone:.1f}x"
    return best / both, [name, peer, duration(best), duration(both), *ratios]


def reconstruction() -> str:
    ratios, rows = zip(*(_time_reconstruction(*image) for image in _images()), strict=True)
    header = "Image", "Faster peer", "Its time", *OUR_COLUMNS
    return table(header, [*rows, mean_row(ratios, 3, 1)])


def erosion() -> str:
    rows, ratios = [], []
    for name, image in _images():
        gradient = ndimage.morphological_gradient(image, 3)
        marker = np.maximum(np.minimum(gradient, 245) + 10, gradient)
        rival = partial(_by_diplib, marker, gradient, "erosion")
        ours = partial(fp.reconstruct, marker, gradient, method="erosion")
        assert np.array_equal(ours(), rival()), f"wrong result on {name}"
        theirs, both, alone = in_turns(rival, ours, partial(ours, workers=1), rounds=3)
        ratios.append(theirs / both)
        times = duration(theirs), duration(both), f"{theirs / both:.1f}x", f"{theirs / alone:.1f}x"
        rows.append([name, *times])
    return table(["Gradient of", "DIPlib", *OUR_COLUMNS], [*rows, mean_row(ratios, 2, 1)])


def speed() -> str:
    return "\n\n".join([depressions(), reconstruction(), erosion()])


def _summary_sizes(name: str, surface: Array) -> list[str]:
    """Bytes for each cell on a chunk's edge."""
    # With a wrap every chunk has four seams and no border, as inside a large map.
    fill, surface[0, 0] = partial(fp.fill_depressions, wrap=(0, 1)), np.nan
    computed, total = stage_bytes(fill(da.from_array(surface, CHUNK)))
    np.testing.assert_array_equal(computed, fill(surface))
    edge_cells = 4 * surface.size / CHUNK
    summary = total["summary"] / edge_cells
    links = total["links"] / (edge_cells * 3 / 8)  # so many are on the edge of 2 by 4 chunks
    kept = (total["merge"] + total["decision"]) / edge_cells
    return [name, *(f"{size:.2g}" for size in (summary, links, kept))]


def summaries() -> str:
    side = 8 * CHUNK
    noise = np.random.default_rng(0).random((side, side), np.float32)
    surfaces = *real_terrains(side), ("Fractal", workloads.terrain(side)), ("Noise", noise)
    return table(["Surface", *SUMMARY_COLUMNS], (_summary_sizes(*surface) for surface in surfaces))
