"""Shapes, `keep` and `contacts` against their peers on real files, on maps, and with bad input."""

import math

import cc3d
import dask.array as da
import nibabel
import numpy as np
import pytest
import shapely
import SimpleITK as sitk
import tifffile
import xarray as xr
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import Geod
from scipy import ndimage
from skimage.measure import euler_number, regionprops_table

import floodplane as fp
import floodplane.xarray

ELLIPSE = ["axis_major_length", "axis_minor_length", "eccentricity", "orientation"]
HULL = ["feret_diameter_max", "feret_diameter_min", "solidity"]
EARTH = Geod(ellps="WGS84")


@pytest.fixture(scope="module")
def nuclei(data):
    return tifffile.imread(data / "labels/dsb2018_nuclei_mask2d.tif")


@pytest.fixture(scope="module")
def organs(data):
    return np.asarray(nibabel.load(data / "labels/organs.nii.gz").dataobj)


def by_itk(labels, spacing):
    image = sitk.GetImageFromArray(labels.astype(np.uint32))
    shapes = sitk.LabelShapeStatisticsImageFilter()
    image.SetSpacing(spacing[::-1])
    shapes.Execute(image)
    return np.transpose(
        [(shapes.GetPerimeter(n), shapes.GetRoundness(n)) for n in shapes.GetLabels()]
    )


def test_nuclei_as_scikit_image_measures_them(data):
    dna, stain = (tifffile.imread(data / f"microscopy/nuclei_{n}.tif") for n in ("dna", "ph3"))
    names = {name: name for name in [*ELLIPSE, "euler_number"]} | {
        "perimeter": "perimeter_crofton",
        "equivalent_diameter": "equivalent_diameter_area",
        "std": "intensity_std",
        "median": "intensity_median",
    }
    table = fp.measure(dna > 40, columns=names, intensity=stain, connectivity=8, with_labels=True)
    theirs = regionprops_table(table.labels, stain, list(names.values()))
    for name, other in names.items():
        assert_allclose(table[name], theirs[other], atol=1e-6, err_msg=name)


def test_pores_as_scikit_image_measures_them(data):
    pores = tifffile.imread(data / "microscopy/electrode.tif")[:80, :80, :80] == 0
    for connectivity in (1, 3):
        table = fp.measure(pores, columns=["euler_number"], connectivity=connectivity)
        labels = fp.label(pores, connectivity=connectivity)
        boxes = enumerate(ndimage.find_objects(labels), 1)
        theirs = [euler_number(labels[box] == n, connectivity) for n, box in boxes]
        assert_array_equal(table["euler_number"], theirs)


def test_organs_as_scikit_image_measures_them(organs):
    table = fp.measure(organs, columns=ELLIPSE[:2], by="value", spacing=(1, 2, 3))
    theirs = regionprops_table(organs, properties=ELLIPSE[:2], spacing=(1, 2, 3))
    for name, column in theirs.items():
        assert_allclose(table[name], column, atol=1e-5)


@pytest.mark.parametrize(("name", "spacing"), [("nuclei", (3, 1)), ("organs", (1, 2, 4))])
@pytest.mark.parametrize("by", ["piece", "value"])
def test_perimeters_as_itk_measures_them(request, name, spacing, by):
    image, columns = request.getfixturevalue(name), ["perimeter", "circularity"]
    table = fp.measure(image, columns=columns, spacing=spacing, by=by, with_labels=True)
    perimeters, roundness = by_itk(table.labels, spacing)
    assert_allclose(table["perimeter"], perimeters, rtol=1e-5)
    assert_allclose(table["circularity"], np.minimum(roundness, 1) ** image.ndim, rtol=1e-4)


def test_hulls_as_shapely_measures_them(nuclei):
    table = fp.measure(nuclei, columns=[*HULL, "geometry"])
    hulls = shapely.convex_hull(table["geometry"])
    assert_allclose(table["solidity"], table["cells"] / shapely.area(hulls))
    for row, hull in enumerate(hulls):
        corners = shapely.get_coordinates(hull)
        steps = corners[:, None] - corners
        edges = np.diff(corners, axis=0)
        normals = edges[:, ::-1] * (1, -1) / np.linalg.norm(edges, axis=1, keepdims=True)
        widths = np.linalg.norm(steps, axis=2).max(), np.ptp(corners @ normals.T, axis=0).min()
        assert_allclose([table[name][row] for name in HULL[:2]], widths)


def test_contacts_as_cc3d_counts_them(organs):
    table = fp.contacts(organs, spacing=(1, 2, 4))
    ours = {(a, b): area for a, b, area in zip(table["a"], table["b"], table["area"], strict=True)}
    assert ours == cc3d.contacts(organs, connectivity=6, anisotropy=(1, 2, 4))


def test_a_piece_is_told_from_another_that_it_touches_at_a_corner():
    """In chunks of one cell, only the whole array knows that the ring's two ends are one piece."""
    ring = np.array([[1, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 1, 0]])
    expected = by_itk(fp.label(ring), (1, 1))[0]
    for image in (ring, da.from_array(ring, 1)):
        assert_allclose(
            sorted(fp.measure(image, columns="perimeter")["perimeter"]), sorted(expected)
        )


def test_far_from_the_origin_nothing_is_lost():
    image = np.zeros((3, 3_000_000), bool)
    image[:, -3:] = True
    light = np.broadcast_to(1e9 + np.arange(3.0)[:, None] / 8, image.shape)
    table = fp.measure(image, columns=["eccentricity", "std"], intensity=light)
    assert table["eccentricity"].tolist() == [0]
    assert_allclose(table["std"], np.std([0, 1 / 8, 2 / 8]))


def test_infinite_intensities_are_as_in_numpy():
    light = [1, np.inf, 2, 0, -np.inf, np.inf, 0, np.inf]
    table = fp.measure([1, 1, 1, 0, 1, 1, 0, 1], columns=["std", "median"], intensity=light)
    assert_array_equal([table["std"], table["median"]], [[np.nan] * 3, [2, np.nan, np.inf]])


@pytest.mark.parametrize("shape", [(0, 4), (3, 4)])
@pytest.mark.parametrize("kind", [np.asarray, da.from_array])
def test_no_pieces(shape, kind):
    image = kind(np.zeros(shape, np.uint8))
    columns = ["perimeter", "euler_number", "std", "median", *ELLIPSE, *HULL]
    table = fp.measure(image, columns=columns, intensity=image, spacing=2, wrap=1)
    assert {len(table[name]) for name in columns} == {0}
    assert {len(column) for column in fp.contacts(image, spacing=2).values()} == {0}
    assert_array_equal(fp.keep(image, {"solidity": (0.5, None)}), image)


def globe(cells, step):
    coords = {"lat": np.arange(step / 2 - 90, 90, step), "lon": np.arange(step / 2, 360, step)}
    return xr.DataArray(cells, coords)


@pytest.mark.parametrize("chunks", [None, 100])
def test_a_disc_on_the_globe_is_round_across_the_seam(chunks):
    lon, lat = np.meshgrid(np.arange(0.25, 360, 0.5), np.arange(-89.75, 90, 0.5))
    *_, metres = EARTH.inv(lon, lat, np.full(lon.shape, 2.0), np.full(lon.shape, 60.0))
    disc = globe(metres < 5e5, 0.5)
    disc = disc.chunk(chunks) if chunks else disc
    table = disc.floodplane.measure(columns=["perimeter", "equivalent_diameter", *ELLIPSE])
    lengths = [table[name][0] for name in ("equivalent_diameter", *ELLIPSE[:2])]
    assert_allclose([*lengths, table["perimeter"][0] / math.pi], 1e6, rtol=0.02)
    assert_allclose([table["x"][0], table["y"][0]], [2, 60], atol=0.15)
    assert disc.floodplane.keep({"axis_minor_length": ("950km", "1050km")}).equals(disc)
    assert not disc.floodplane.keep({"perimeter": (None, "3000km")}).any()


@pytest.mark.parametrize("chunks", [None, 5])
def test_means_and_centroids_go_by_size(chunks):
    cells = np.zeros((18, 36))
    cells[12:, -1], cells[12:14, 0] = np.arange(1, 7), [9, np.nan]
    rows, columns = np.nonzero(cells)
    corners = (([0, 10, 10, 0], 10 * row + np.array([-90, -90, -80, -80])) for row in rows)
    sizes = np.array([abs(EARTH.polygon_area_perimeter(*each)[0]) for each in corners])
    field = globe(cells, 10).chunk(chunks) if chunks else globe(cells, 10)
    table = fp.measure(field != 0, intensity=field, columns=["integral"])
    values = np.ma.masked_invalid(cells[rows, columns])
    expected = {
        "centroid-0": np.average(rows, weights=sizes),
        "centroid-1": np.average(np.where(columns, 35, 36), weights=sizes),
        "mean": np.ma.average(values, weights=sizes),
        "integral": (values * sizes).sum(),
    }
    assert_allclose([table[name][0] for name in expected], list(expected.values()), rtol=5e-3)
    assert abs(table["centroid-1"][0] - expected["centroid-1"]) < 0.01


@pytest.mark.parametrize("chunks", [None, 50])
def test_each_face_on_the_globe_has_its_own_length(chunks):
    zones = np.ones((180, 360), np.uint8)
    zones[:150, 180:], zones[150:] = 2, 3
    table = fp.contacts(globe(zones, 1).chunk(chunks) if chunks else globe(zones, 1))
    meridian = EARTH.line_length([0, 0, 0], [-90, 0, 60])
    parallel = EARTH.line_length(np.linspace(0, 180, 999), np.full(999, 60))
    assert_allclose(table["length"], [2 * meridian, parallel, parallel], rtol=1e-4)
    assert table["unit"].tolist() == ["m"] * 3


def test_time_has_no_length():
    days = globe(np.ones((18, 36), bool), 10).expand_dims(time=3)
    options = {"axes": ("time", "lat", "lon")}
    with pytest.raises(ValueError, match=r"a connected axis has no length.*give spacing="):
        fp.measure(days, columns=["perimeter"], **options)
    assert len(fp.measure(days, columns=["perimeter"], spacing=1, **options)["perimeter"]) == 1
    assert list(fp.contacts(days, **options)) == ["a", "b", "faces"]


def test_on_a_cluster(cluster):
    image = np.random.default_rng(0).integers(0, 3, (18, 36), np.uint8)
    whole, limits = globe(image, 10), {"solidity": (0.7, None), "perimeter": ("5000km", None)}
    with Client(cluster):
        assert_array_equal(fp.keep(whole.chunk(18), limits).compute(), fp.keep(whole, limits))
        assert_allclose(*(fp.contacts(each)["length"] for each in (whole.chunk(18), whole)))


def test_keep_is_lazy_and_reads_each_chunk_three_times():
    reads = []
    ones = da.ones((8, 8), chunks=4, dtype=bool)
    image = ones.map_blocks(lambda block: reads.append(1) or block, meta=ones._meta)
    kept = fp.keep(image, {"perimeter": (20, None)})
    assert not reads
    assert kept.compute(scheduler="sync").all()
    assert len(reads) == 3 * 4


def test_limits_are_inclusive_in_the_intensitys_own_floats():
    light = np.float32([0.1, 0, 0.7, 0, 0.8])
    kept = fp.keep([1, 0, 1, 0, 1], {"max": (None, 0.1)}, intensity=light)
    assert kept.tolist() == [1, 0, 0, 0, 0]
    kept = fp.keep([1, 0, 1, 0, 1], {"median-dna": (0.7, 0.7)}, intensity={"dna": light})
    assert kept.tolist() == [0, 0, 1, 0, 0]


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((3, 3), {"columns": ["girth"]}, "no column 'girth'; choose from perimeter, .*geometry"),
        ((3, 3, 3), {"columns": ["solidity"]}, "in 3-D have no solidity; choose from perimeter"),
        ((3, 3, 3), {"columns": ["geometry"]}, "outlines are flat.*axes="),
        ((3,), {"columns": ["perimeter"]}, "in 1-D have no perimeter"),
        ((3, 3, 3), {"columns": ["euler_number"], "connectivity": 2}, "of 1 or 'full'"),
        ((3, 3), {"columns": ["median"]}, "give intensity="),
        ((3, 3), {"columns": ["area"]}, "give spacing="),
        ((3, 3), {"columns": ["perimeter-0"]}, "no column 'perimeter-0'"),
    ],
)
def test_a_column_that_is_not_there(shape, options, message):
    with pytest.raises(ValueError, match=message):
        fp.measure(np.ones(shape, bool), **options)


@pytest.mark.parametrize(
    ("limits", "error", "message"),
    [
        ([("cells", 1, 2)], TypeError, "must be a dict"),
        ({"cells": 5}, TypeError, r"as in \(20, None\)"),
        ({"cells": (5, 2)}, ValueError, "swap"),
        ({"cells": (np.nan, None)}, ValueError, "a number or None"),
        ({"cells": ("5um^2", None)}, ValueError, "a plain number"),
        ({"area": ("5um", None)}, ValueError, r"as in 5um\^2"),
        ({"area": ("5um^2", None)}, ValueError, "unit of the cells is not known"),
        ({"unit": (1, None)}, ValueError, "holds no numbers"),
        ({"girth": (1, None)}, ValueError, "choose from perimeter, .*cells, area, touches_border"),
        ({"mean": (1, None)}, ValueError, "give intensity="),
    ],
)
def test_bad_limits(limits, error, message):
    # The limits are checked at once, even where nothing is measured yet.
    for image in np.ones((3, 3), bool), np.ones((0, 3), bool), da.ones((3, 3), dtype=bool):
        with pytest.raises(error, match=message):
            fp.keep(image, limits, spacing=2)
