"""What differs between Linux, macOS and Windows: names, their case, line ends and open files."""

import errno
import json
import os
import shutil
import sys
from functools import partial
from pathlib import Path

import foreign
import numpy as np
import pytest
import zarr
from PIL import Image

import floodplane as fp

PIT = np.pad(np.uint8([[0]]), 1, constant_values=6)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Every format in a plain folder, and in one whose name fits none of Windows' code pages."""
    foreign.write_all(plain := tmp_path_factory.mktemp("plain"))
    return plain, shutil.copytree(plain, plain.with_name("José [地図]"))


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("name", foreign.WRITERS)
def test_files_and_folders_may_have_any_name(cli, folders, name):
    suffix = {".jpg": ".png", ".img": ".tif", ".dcm": ".nii"}.get(end := Path(name).suffix, end)
    outputs = [folder / f"{folder.name}{Path(name).stem}{suffix}" for folder in folders]
    for folder, output in zip(folders, outputs, strict=True):
        cli("fill --from border --value 90", folder / name, "-o", output)
    assert np.array_equal(*map(fp.open, outputs))


def test_a_report_in_a_pipe_names_any_file(cli):
    for name in ("地図.npy", "b.npy"):
        np.save(name, PIT)
    run = cli.process(
        "holes 地図.npy b.npy --json", env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert [json.loads(line)["file"] for line in run.out.splitlines()] == ["地図.npy", "b.npy"]
    assert run.status == 0


def test_a_detached_header_with_any_name_works_or_is_refused(cli):
    np.save("in.npy", PIT)
    run = cli.run("holes in.npy -o José.mhd")
    if sys.platform == "win32":
        assert "the name José.mhd is not in ASCII" in run.err
    else:
        assert np.asarray(fp.open("José.mhd")).all()


def test_a_sidecar_keeps_its_case(cli):
    Image.fromarray(PIT).save("in.png")
    Path("in.pgw").write_text("1\n0\n0\n-1\n0\n0\n")
    for _ in range(2):
        assert "note" not in cli("holes in.png -o out.png").err
        assert sorted(path.name for path in Path().glob("out*")) == ["out.pgw", "out.png"]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")
@pytest.mark.parametrize("held", ["out.npy", "t.csv"])
def test_an_output_that_is_open_elsewhere_is_named_and_all_stays(cli, held):
    np.save("in.npy", PIT)
    cli(line := "label in.npy -o out.npy --table t.csv")
    before = contents()
    with Path(held).open("rb"):
        assert f"{held}: another program has it open" in cli.refusal(line, "--background 6")
    assert contents() == before


def test_a_store_that_cannot_be_renamed_stays_whole(cli, monkeypatch):
    """Windows refuses that while any file in it is open, though Wine does not."""
    np.save("in.npy", PIT)
    zarr.create_array("out.zarr", data=PIT)
    before = contents()

    def refuse_the_store(rename, source, target):
        if Path(source) == Path("out.zarr").resolve():
            raise PermissionError(errno.EACCES, "Access is denied")
        rename(source, target)

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, partial(refuse_the_store, getattr(os, name)))
    assert "out.zarr: " in cli.refusal("holes in.npy -o out.zarr")
    assert contents() == before
