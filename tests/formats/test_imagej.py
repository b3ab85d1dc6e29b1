from dataclasses import replace

import numpy as np
import pytest
import tifffile

from floodplane._errors import Note
from floodplane._io import files
from floodplane._io.formats.tiff import writing

CALIBRATION = {"unit": "um", "spacing": 3, "finterval": 5, "xorigin": 2, "Info": "mine"}
DISPLAY = {"min": 3, "max": 90, "cf": 0, "c0": -1024, "c1": 1, "vunit": "HU", "mode": "composite"}
DISPLAY |= {"Ranges": (3, 90, 4, 80), "LUTs": [np.zeros((3, 256), np.uint8)] * 2}


def hyperstack(path, axes="TZCYX", **options):
    shape = [{"T": 2, "Z": 5, "C": 2, "Y": 9, "X": 8, "S": 3}[axis] for axis in axes]
    data = np.random.default_rng(0).integers(99, size=shape, dtype=np.uint8)
    details = {"axes": axes, **CALIBRATION, **DISPLAY}
    tifffile.imwrite(path, data, imagej=True, resolution=(2, 2), metadata=details, **options)
    return files.read(path)


@pytest.mark.parametrize("axes", ["TZCYX", "ZYX", "CYX", "ZYXS", "YX"])
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize(
    ("dtype", "top", "stored"),
    [
        ("i4", 255, "u1"),
        ("i4", 65535, "u2"),
        ("i4", 2**24, "f4"),
        ("i4", 2**24 + 1, "i4"),
        ("f8", np.nan, "f4"),
        ("f8", 0.1, "f8"),
    ],
)
def test_derived_numbers_keep_the_calibration_in_a_type_of_imagej(
    tmp_path, axes, byteorder, dtype, top, stored
):
    raster = hyperstack(tmp_path / "a.tif", axes, byteorder=byteorder)
    data = raster.samples[..., 0].astype(dtype)
    data.flat[0] = top
    with pytest.warns(Note, match="ImageJ has no"):
        files.write(raster.derived(data), tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        series, details = file.series[0], file.imagej_metadata
        assert (series.kind, series.axes) == ("imagej", axes.replace("C", "").replace("S", ""))
        assert (series.dtype, series.keyframe.resolution) == (stored, (2, 2))
        assert np.array_equal(series.asarray(), data, equal_nan=True)
        assert details["images"] == len(file.pages)
    assert CALIBRATION.items() <= details.items()
    assert not DISPLAY.keys() & details.keys()


@pytest.mark.filterwarnings("error")
def test_a_mask_of_each_channel_keeps_their_axis(tmp_path):
    raster = hyperstack(tmp_path / "a.tif")
    mask = replace(raster.as_mask(raster.data > 50), channel_axis=raster.channel_axis)
    files.write(mask, tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert (file.series[0].axes, "LUTs" in file.imagej_metadata) == ("TZCYX", False)
        assert np.array_equal(file.asarray(), raster.data > 50)


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"truncate": True}])
@pytest.mark.filterwarnings("ignore:ImageJ reads a stack of over 4 GB only uncompressed")
def test_a_stack_too_large_for_tiff_is_stored_as_imagej_does(tmp_path, monkeypatch, options):
    monkeypatch.setattr(writing, "_CLASSIC_BYTES", 1000)
    raster = hyperstack(tmp_path / "a.tif", **options)
    files.write(raster, tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert (file.is_bigtiff, len(file.pages), file.series[0].axes) == (False, 1, "TZCYX")
        assert np.array_equal(file.asarray(), raster.data)
    files.write(replace(raster, native=None), tmp_path / "c.tif")
    with tifffile.TiffFile(tmp_path / "c.tif") as file:
        assert file.is_bigtiff


@pytest.mark.slow
def test_a_stack_of_over_4_gb(tmp_path):
    raster = hyperstack(tmp_path / "a.tif", "ZYX")
    data = np.broadcast_to(np.arange(5, dtype=np.uint8)[:, None, None], (5, 30000, 30000))
    record = replace(raster.native, shape=data.shape)
    files.write(replace(raster, data=data, native=record), tmp_path / "a.tif")
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert (file.is_bigtiff, file.series[0].shape) == (False, data.shape)
    assert tifffile.memmap(tmp_path / "a.tif")[:, -1, -1].tolist() == [0, 1, 2, 3, 4]
    (tmp_path / "a.tif").unlink()
