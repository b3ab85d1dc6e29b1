"""A report counts in the words of the file's own field."""

import numpy as np
import pytest
import tifffile
from PIL import Image

DOTS = np.zeros((3, 5, 6), np.uint8)
DOTS[0, 1, 1:3] = DOTS[0, 3, 4] = 1


def save_picture():
    Image.fromarray(DOTS[0]).save("in.png")
    return "in.png"


def save_stack(axes):
    tifffile.imwrite("in.tif", DOTS, imagej=True, metadata={"axes": axes})
    return "in.tif"


def save_scan():
    nibabel = pytest.importorskip("nibabel")
    nibabel.save(nibabel.Nifti1Image(DOTS[:1].T, np.eye(4)), "in.nii")
    return "in.nii"


def save_store(unit):
    xr = pytest.importorskip("xarray")
    pytest.importorskip("zarr")
    coords = {
        name: (name, np.arange(float(length)), {"units": unit})
        for name, length in zip("yx", DOTS[0].shape, strict=True)
    }
    xr.DataArray(DOTS[0], coords, name="dots").to_zarr("in.zarr")
    return "in.zarr"


def save_array():
    np.save("in.npy", DOTS)
    return "in.npy"


@pytest.mark.parametrize(
    ("save", "arguments", "noun"),
    [
        (save_picture, [], "pixels"),
        (save_stack, ["TYX"], "pixels"),
        (save_stack, ["ZYX"], "voxels"),
        (save_scan, [], "voxels"),
        (save_store, ["um"], "pixels"),
        (save_store, ["km"], "cells"),
        (save_array, [], "cells"),
    ],
)
def test_the_pieces_come_first_and_the_json_keeps_its_keys(cli, save, arguments, noun):
    name = save(*arguments)
    assert cli("label --json", name).err.startswith(f"labelled 2 pieces covering 3 {noun}")
    assert cli.cells("label", name) == 3
