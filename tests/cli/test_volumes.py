import gzip
from pathlib import Path

import nibabel
import numpy as np
import pytest

from floodplane._io import files

AFFINE = np.array([[-2, 0, 0, 10], [0, 2, 0, -20], [0, 0, 3, 5], [0, 0, 0, 1.0]])


def shell():
    volume = np.zeros((5, 6, 7), np.int16)
    volume[1:4, 1:4, 1:5] = 100
    volume[2, 2, 2:4] = 0
    return volume


def save(name, data, scaling=(1, 0), kind=nibabel.Nifti1Image, endianness="<"):
    image = kind(data, AFFINE, kind.header_class(endianness=endianness), dtype=data.dtype)
    image.header.set_slope_inter(*scaling)
    image.header["descrip"] = b"a scan"
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"kept"))
    nibabel.save(image, name)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("endianness", "<>")
def test_only_the_filled_voxels_differ(cli, kind, endianness):
    save("in.nii", shell(), (0.5, -10), kind, endianness)
    report = cli.report("holes in.nii --background -10 -o out.nii.gz")
    assert (report["cells"], report["volume"], report["unit"]) == (2, 24, "mm^3")
    before, after = Path("in.nii").read_bytes(), gzip.decompress(Path("out.nii.gz").read_bytes())
    assert sum(a != b for a, b in zip(before, after, strict=True)) == 2
    assert nibabel.load("out.nii.gz").get_fdata()[2, 2, 2] == 40


def test_numbers_mean_scaled_values(cli):
    save("in.nii", shell(), (-2, 50))
    assert cli.cells("flood in.nii --at 1,1,1 --high -150") == 34
    assert cli.cells("flood in.nii --at 1,1,1 --tolerance 199") == 34
    assert cli.cells("flood in.nii --at 1,1,1 --boundary 50") == 34
    assert cli.cells("clear-border in.nii --above 0 -o mask.nii") == 5 * 6 * 7 - 36
    mask = nibabel.load("mask.nii")
    assert (mask.get_data_dtype(), mask.get_fdata().sum()) == (np.uint8, 2)
    assert np.array_equal(mask.affine, AFFINE)
    assert cli.cells("depressions in.nii") == 34
    assert "nearest step to 7.2 is 8" in cli("fill in.nii --at 0,0,0 --value 7.2 -o out.nii").err
    assert "cells run from" in cli.refusal("fill in.nii --at 0,0,0 --value 1e6 -o out.nii")
    assert "scaling" in cli("fill in.nii --at 0,0,0 --value 8 -o out.npy").err
    assert np.load("out.npy")[[0, 1], [0, 1], [0, 1]].tolist() == [8, -150]


def test_a_series_is_worked_volume_by_volume(cli):
    save("in.nii", np.stack([shell(), 0 * shell(), shell()], axis=-1))
    report = cli.report("holes in.nii")
    assert (report["cells"], report["touches_border"]) == (4, False)
    assert cli.cells("holes in.nii --axes 0,1,2,3") == 0
    assert cli.cells("flood in.nii --at 2,2,2,0") == 2
    assert cli.cells("flood in.nii --at 2,2,2") == 2 + 5 * 6 * 7 + 2
    assert cli.cells("flood in.nii --at 2,2,2 --channel-axis 3 -o out.nii") == 2


def test_a_seed_in_scanner_coordinates(cli):
    save("in.nii", shell())
    assert cli.report("flood in.nii --map 6,-16,11")["bbox"] == [[2, 3], [2, 3], [2, 4]]
    assert "give --at" in cli.refusal("flood in.nii --xy 1,1 --json")


def test_with_no_codes_a_point_is_an_index_times_the_voxel_size(cli):
    image = nibabel.Nifti1Image(shell(), None)
    image.header.set_zooms((2, 3, 4))
    nibabel.save(image, "in.nii")
    assert cli.cells("flood in.nii --map 4,6,12 -o out.nii") == 2
    header = nibabel.load("out.nii").header
    assert (header["qform_code"], header["sform_code"]) == (0, 0)


@pytest.mark.parametrize("flag", ["--where", "--seeds"])
def test_a_second_file_must_lie_in_the_same_place(cli, flag):
    save("in.nii", shell())
    in_metres = nibabel.Nifti1Image(shell(), np.diag([0.001] * 3 + [1]) @ AFFINE)
    in_metres.header.set_xyzt_units("meter")
    nibabel.save(in_metres, "same.nii")
    assert cli.cells(f"flood in.nii --at 1,1,1 {flag} same.nii") == 34
    nibabel.save(nibabel.Nifti1Image(shell(), AFFINE + np.eye(4, k=3)), "shifted.nii")
    message = cli.refusal(f"flood in.nii --at 1,1,1 {flag} shifted.nii --json")
    assert "from 11,-20,5" in message
    assert "from 10,-20,5" in message


@pytest.mark.parametrize("cells", [np.int32(70_000), np.int64(2**40), np.float32(0.25), 1e-9])
def test_a_new_quantity_keeps_the_place_and_nothing_about_the_old_values(cli, cells):
    image = nibabel.Nifti1Image(shell(), AFFINE)
    image.header.set_slope_inter(2, 5)
    image.header.set_intent("t test", (9,), "contrast")
    image.header["cal_max"], image.header["aux_file"] = 100, b"atlas.lut"
    for code in ("comment", "afni"):
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension(code, b"text"))
    nibabel.save(image, "in.nii")
    expected = np.full(shell().shape, cells)
    with pytest.warns(UserWarning, match="extensions"):
        files.write(files.read(Path("in.nii")).derived(expected), Path("out.nii"))
    result = nibabel.load("out.nii")
    np.testing.assert_array_equal(np.asarray(result.dataobj), expected, strict=True)
    header = result.header
    assert (header.get_intent(), header["cal_max"], header["aux_file"]) == (
        ("none", (), ""),
        0,
        b"",
    )
    assert header.extensions.get_codes() == [6]
    assert np.array_equal(result.affine, AFFINE)


def test_the_input_is_not_mapped_so_it_can_be_replaced(cli):
    save("in.nii", shell())
    raster = files.read(Path("in.nii"))
    with Path("in.nii").open("r+b") as file:
        file.write(bytes(Path("in.nii").stat().st_size))
    assert np.array_equal(raster.data, shell())


def test_a_mask_with_nan_around_it(cli):
    save("in.nii", np.where(shell(), 1, np.nan))
    assert "--background nan" in cli.refusal("holes in.nii --json")
    assert cli.cells("holes in.nii --background nan") == 2


def test_rgb_voxels(cli):
    save("in.nii", np.zeros((2, 3, 4), [("R", "u1"), ("G", "u1"), ("B", "u1")]))
    cli("fill in.nii --at 0,0,0 --value orange -o out.nii")
    assert set(np.asarray(nibabel.load("out.nii").dataobj).ravel().tolist()) == {(255, 165, 0)}


def test_a_wrong_checksum_is_noticed(cli):
    save("in.nii.gz", shell())
    damaged = bytearray(Path("in.nii.gz").read_bytes())
    damaged[-6] ^= 1
    Path("in.nii.gz").write_bytes(damaged)
    assert "damaged" in cli.refusal("holes in.nii.gz --json")


def test_a_missing_extra_gives_the_install_command(cli):
    np.save("in.npy", shell())
    run = cli.process("holes in.npy -o out.nii.gz", before="sys.modules['nibabel'] = None")
    assert run.status == 2
    assert (
        run.err == "floodplane: out.nii.gz: NIfTI needs nibabel: pip install 'floodplane[nifti]'\n"
    )
