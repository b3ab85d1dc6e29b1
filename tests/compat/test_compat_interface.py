import inspect
import subprocess
import sys
from importlib import import_module

import cv2
import pytest

from floodplane import compat


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize(
    ("ours", "theirs", "names"),
    [
        (compat.skimage, "skimage.segmentation", ["flood", "flood_fill", "clear_border"]),
        (compat.scipy, "scipy.ndimage", ["binary_fill_holes", "binary_propagation", "label"]),
        (compat.skimage, "skimage.measure", ["label"]),
        (compat.fill_voids, "fill_voids", ["fill"]),
    ],
)
def test_signatures_are_the_same(ours, theirs, names):
    for name in names:
        assert parameters(getattr(ours, name)) == parameters(getattr(import_module(theirs), name))


@pytest.mark.parametrize("name", ["remove_small_objects", "remove_small_holes"])
def test_signatures_are_the_same_but_for_the_mark_of_a_deprecated_argument(name):
    ours = parameters(getattr(compat.skimage, name))
    theirs = parameters(getattr(import_module("skimage.morphology"), name))
    assert ours == [theirs[0], (*theirs[1][:2], None), *theirs[2:]]


def test_opencvs_flags_and_argument_names_are_the_same():
    for name in filter(str.isupper, compat.cv2.__all__):
        assert getattr(compat.cv2, name) == getattr(cv2, name)
    for name in ("floodFill", "connectedComponents", "connectedComponentsWithStats"):
        names = ", ".join(inspect.signature(getattr(compat.cv2, name)).parameters)
        assert getattr(cv2, name).__doc__.replace("[", "").startswith(f"{name}({names}]")


def test_none_of_the_originals_is_imported():
    code = "import sys, floodplane.compat; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "floodplane.compat.cv2" in loaded
    assert not {"cv2", "fill_voids", "scipy", "skimage"} & set(loaded)
