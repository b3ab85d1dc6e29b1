"""Other libraries' arrays: real PyTorch where it is installed, and bare DLPack."""

import numpy as np
import pytest
import zarr
from numpy.testing import assert_array_equal

import floodplane as fp

RING = np.pad(np.pad([[0]], 1, constant_values=1), 1).astype("f4")
DISC = np.pad(np.ones((3, 3), "f4"), 1)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_dlpack_as_image_mask_scalar_and_out():
    result = np.zeros_like(RING)
    image, where, one, out = map(OnlyDLPack, (RING, RING >= 0, np.array(1.0), result))
    assert fp.fill(image, (2, 2), one, where=where, high=OnlyDLPack(np.array(0)), out=out) is out
    assert_array_equal(result, DISC)


def test_an_out_that_would_only_be_copied_is_refused():
    class Copying:
        def __array__(self, dtype=None, copy=None):
            return RING.copy()

    for out in (Copying(), zarr.array(RING), RING.tolist()):
        with pytest.raises(TypeError, match="out must be"):
            fp.fill_holes(RING, out=out)


def test_a_models_batch_in_one_call(torch):
    logits = torch.from_numpy(np.stack([RING, DISC, RING])[:, None] - 0.5)
    masks = logits > 0
    with pytest.raises(ValueError, match=r"batch.*as in axes=\(2, 3\)"):
        fp.fill_holes(masks)
    assert fp.fill_holes(masks, axes=(2, 3), out=masks) is masks
    assert_array_equal(masks[:, 0], [DISC] * 3)


def test_tensors_as_scalars_and_seeds(torch):
    image = torch.from_numpy(RING)
    seeds = torch.nonzero(image)[:1]
    assert_array_equal(fp.flood(image, seeds, low=image.mean(), axes=torch.tensor([0, 1])), RING)
    rgb = torch.stack([image] * 3)
    painted = fp.fill(rgb, torch.tensor([2, 2]), torch.ones(3), channel_axis=torch.tensor(0))
    assert_array_equal(painted, [DISC] * 3)
    with pytest.raises(TypeError, match="tuple of arrays"):
        fp.flood(image, torch.nonzero(torch.eye(5)[:2], as_tuple=True))


def test_tensors_that_numpy_cannot_read_say_what_to_do(torch):
    image = torch.from_numpy(RING)
    for tensor, advice in (
        (image.clone().requires_grad_(), r"gradients.*\.detach\(\)$"),
        (image.to("meta"), r"is on meta.*\.cpu\(\)"),
        (image.bfloat16(), r"\.float\(\)"),
    ):
        with pytest.raises(TypeError, match=f"the image .*{advice}"):
            fp.fill_holes(tensor)
        with pytest.raises(TypeError, match=f"low .*{advice}"):
            fp.flood(image, (0, 0), low=tensor.mean())
