"""Many inputs: where their results go, and the files that go with each."""

import errno
import json
import multiprocessing
import os
import signal
import sys
from itertools import product
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import floodplane as fp
from floodplane._cli import batch
from floodplane._cli.names import bare_folders
from floodplane._io import paths, sidecars
from floodplane._io.registry import FORMATS

RING = np.pad([[[0]]], 1, constant_values=1).astype("u1")


@pytest.fixture
def patients(cli):
    for number, folder in enumerate(("study/a", "study/b"), 1):
        Path(folder).mkdir(parents=True)
        for name, cells in {"seg": RING, "ct": RING * number}.items():
            nibabel.save(nibabel.Nifti1Image(cells, np.eye(4)), f"{folder}/{name}.nii.gz")
    return "study/a/seg.nii.gz study/b/seg.nii.gz"


def written(folder):
    return sorted(path.as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_names_that_would_collide_keep_their_folders(cli, patients):
    cli("holes", patients, "--output-dir out")
    assert written("out") == ["out/a/seg.nii.gz", "out/b/seg.nii.gz"]
    cli("holes study/a/seg.nii.gz study/b/ct.nii.gz --output-dir flat")
    assert written("flat") == ["flat/ct.nii.gz", "flat/seg.nii.gz"]
    cli("holes", patients, "--output-dir study")  # each is an edit of itself
    assert nibabel.load("study/b/seg.nii.gz").get_fdata().all()
    assert "no edit of it" in cli.refusal("label", patients, "--output-dir study")


def test_each_input_has_its_own_second_file_and_preview(cli, patients):
    flags = "--intensity {folder}/ct.nii.gz --table t.csv --preview checks/{folder}-{stem}.png"
    cli("label", patients, flags)
    assert pd.read_csv("t.csv")["mean"].tolist() == [1, 2]
    assert written("checks") == ["checks/a-seg.png", "checks/b-seg.png"]
    with Image.open("checks/a-seg.png") as preview:
        assert preview.format == "PNG"
    cli(
        "label study/b/seg.nii.gz --intensity study/a/{name} --table o.csv --preview new/{stem}.png"
    )
    assert written("new") == ["new/seg.png"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--preview checks/{stem}.png", "would both be written"),
        ("--output-dir s3://bucket/masks", "only local files are written"),
        ("--output-dir out --preview gs://bucket/{folder}.png", "only local files are written"),
        ("--preview p.png", "put {stem} in its name"),
        ("--output-dir out --where out/{folder}/{name}", "made from"),
    ],
)
def test_a_clash_starts_nothing(cli, patients, flags, words):
    assert words in cli.refusal("flood --at 0,0,0", patients, flags)
    assert [path.name for path in Path().iterdir()] == ["study"]


def test_a_preview_replaces_no_input(cli):
    for name in ("a.png", "b.png", "a-check.png"):
        Image.fromarray(RING[1]).save(name)
    line = "label a.png b.png a-check.png --preview {stem}-check.png"
    assert "would replace the input a-check.png" in cli.refusal(line)


@pytest.fixture
def rings(cli):
    """Files that each have a hole of another size."""
    names = [f"{number:02}.png" for number in range(1, 41)]
    for size, name in enumerate(names, 1):
        Image.fromarray(np.pad(np.zeros((1, size), "u1"), 1, constant_values=9)).save(name)
    return names


def are_filled(folder, names):
    return all(np.asarray(fp.open(Path(folder, name))).all() for name in names)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_batch_reports_in_order_and_leaves_only_its_outputs(cli, rings, workers):
    Path(rings[7]).write_bytes(b"")
    good = rings[:7] + rings[8:]
    for _ in range(2):  # the second replaces what the first wrote
        flags = f"--output-dir out --preview out/p{{name}} --json --workers {workers}"
        run = cli.run("holes", *rings, flags)
        reports = [json.loads(line) for line in run.out.splitlines()]
        assert [(each["file"], each["cells"]) for each in reports] == [
            (name, int(name[:2])) for name in good
        ]
        assert (run.status, run.err.count("08.png: it is empty")) == (2, 1)
        assert sorted(os.listdir("out")) == good + [f"p{name}" for name in good]  # noqa: PTH208
    assert are_filled("out", good)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_may_be_started_in_any_way(cli, rings, method):
    start = (
        f"import multiprocessing; multiprocessing.set_start_method({method!r})\n"
        "from floodplane._cli import batch; batch.START_SECONDS = 0.001"
    )
    run = cli.process("label", *rings, "--output-dir out --table t.csv --workers 2", before=start)
    assert (run.status, run.err.count("\n")) == (0, len(rings)), run.err
    assert pd.read_csv("t.csv")["file"].tolist() == rings
    assert written("out") == [f"out/{name}" for name in rings]


def test_a_short_batch_waits_for_no_new_interpreter(cli, rings, monkeypatch):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda: "spawn")
    monkeypatch.setattr(batch, "START_SECONDS", 600)
    monkeypatch.delattr("floodplane._cli.workers.side_by_side")
    cli("holes", *rings, "--output-dir out --workers 2")
    assert are_filled("out", rings)


def test_each_output_is_flushed_before_it_is_renamed(cli, rings, monkeypatch):
    flushed, was_flushed, rename = set(), [], Path.replace

    def watched(draft, place):
        was_flushed.append(draft.stat().st_ino in flushed)
        return rename(draft, place)

    monkeypatch.setattr(os, "fsync", lambda file: flushed.add(os.fstat(file).st_ino))
    monkeypatch.setattr(Path, "replace", watched)
    cli("holes", *rings, "--output-dir out --workers 1")
    assert was_flushed == [True] * len(rings)


def test_a_file_that_cannot_take_its_place_is_named_and_not_reported(cli, rings, monkeypatch):
    rename = Path.replace

    def failing(draft, place):
        if place.name == rings[4]:
            raise OSError(errno.EIO, "Input/output error")
        return rename(draft, place)

    monkeypatch.setattr(Path, "replace", failing)
    run = cli.run("label", *rings, "--output-dir out --table t.csv --workers 1")
    good = rings[:4] + rings[5:]
    assert run.status == 2
    assert run.err.splitlines()[4] == f"floodplane: {Path('out', rings[4])}: input/output error"
    assert pd.read_csv("t.csv")["file"].tolist() == good
    assert sorted(path.name for path in Path("out").iterdir()) == good


@pytest.mark.parametrize("has_old_one", [False, True])
@pytest.mark.parametrize("worlds", [[], ["05.pgw"], ["05.wld"], ["05.pngw"]])
def test_sidecars_go_with_their_own_files_in_a_batch(cli, rings, worlds, has_old_one):
    for name in worlds:
        Path(name).write_text("2\n0\n0\n-2\n10\n20\n")
    if has_old_one:
        Path("out").mkdir()
        Path("out/09.png.aux.xml").write_text("<PAMDataset/>")
    cli("holes", *rings, "--output-dir out --workers 1")
    assert written("out") == sorted(f"out/{name}" for name in [*rings, *worlds])


@pytest.mark.parametrize(
    "form", [each for each in FORMATS if each.has_sidecars], ids=lambda f: f[0]
)
def test_a_folder_with_any_sidecar_is_not_bare(cli, form):
    for path in (Path("a" + suffix) for suffix in form.suffixes):
        assert bare_folders([path], []) >= {"", str(Path.cwd())}
        foreign = [Path("a" + ending) for ending in sidecars._foreign_endings(path.suffix)]
        for sidecar in [*sidecars.names_beside(path, form), *foreign]:
            sidecar.touch()
            assert not bare_folders([path], []), sidecar
            sidecar.unlink()


def test_a_sidecar_that_appears_during_a_batch_is_not_left_for_the_new_file(
    cli, rings, monkeypatch
):
    cli("holes", *rings, "--output-dir out --workers 1")
    read = Path.read_bytes

    def while_a_viewer_looks(path):
        Path("out", f"{path.name}.aux.xml").write_text("<PAMDataset/>")
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", while_a_viewer_looks)
    cli("holes", *rings, "--output-dir out --workers 1")
    assert written("out") == [f"out/{name}" for name in rings]


def test_a_failed_run_leaves_nothing_to_the_next(cli, rings, monkeypatch):
    carry_over = sidecars.carry_over

    def failing(raster, form, draft):
        if draft.name == rings[2]:
            draft.with_suffix(".pgw").touch()
            raise OSError(errno.ENOSPC, "No space left on device")
        carry_over(raster, form, draft)

    monkeypatch.setattr(sidecars, "carry_over", failing)
    assert cli.run("holes", *rings, "--output-dir out --workers 1").status == 2
    assert written("out") == [f"out/{name}" for name in rings if name != rings[2]]


@pytest.mark.skipif(sys.platform != "linux", reason="signals a group of forked processes")
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("sign", ["SIGINT", "SIGTERM"])
def test_a_stopped_batch_leaves_only_whole_files(cli, rings, sign, workers):
    stop = f"""
import multiprocessing, os, pathlib, signal, time
multiprocessing.set_start_method("fork")
signal.signal(signal.SIGINT, signal.default_int_handler)
read = pathlib.Path.read_bytes
def stopping(path):
    if path.name == "04.png":
        os.killpg(0, signal.{sign})
    time.sleep(0.05)
    return read(path)
pathlib.Path.read_bytes = stopping
"""
    flags = f"--output-dir out --workers {workers}"
    run = cli.process("holes", *rings, flags, before=stop, start_new_session=True)
    assert run.status == 128 + getattr(signal, sign)
    assert "Traceback" not in run.err
    names = {path.name for path in Path("out").iterdir()}
    assert set(rings[:3]) <= names < set(rings)
    assert are_filled("out", names)


@pytest.mark.parametrize("processes", [1, 2, 61])
@pytest.mark.parametrize("size", [0, 1 << 16, 1 << 24])
def test_lots_hold_every_file_once(processes, size):
    files = list(range(500))
    lots = list(batch._in_lots(files, [size] * len(files), processes))
    assert [file for lot in lots for file in lot] == files
    assert len(lots) >= processes
    assert all(len(lot) <= batch.LOT_FILES for lot in lots)
    assert all(size * (len(lot) - 1) < batch.LOT_BYTES for lot in lots)


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize("table", ["link.csv", "hard.csv", "none/../grid.csv", "here/grid.csv"])
def test_a_table_replaces_no_input_under_another_name(cli, rings, table):
    Path("grid.csv").write_text("0,1\n1,0\n")
    Path("link.csv").symlink_to("grid.csv")
    Path("hard.csv").hardlink_to("grid.csv")
    Path("here").symlink_to(".")
    assert "made from" in cli.refusal("label grid.csv", *rings, "--table", table)


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_remembered_folders_lead_where_the_system_says(cli):
    Path("a/b").mkdir(parents=True)
    Path("a/file").touch()
    for link, target in {"in": "a/b", "a/b/up": "..", "a/to": "file", "a/lost": "none"}.items():
        Path(link).symlink_to(target)
    parts = ["a", "b", "in", "up", "to", "lost", "file", "none", ".."]
    names = [Path(*each) for length in (1, 2, 3) for each in product(parts, repeat=length)]
    with paths.remembering_folders():
        for name in (*names, *map(Path.absolute, names), Path(), Path("/"), Path("/none")):
            assert paths.resolved(name) == os.path.realpath(name)
            assert paths.is_in_a_folder(name) == name.parent.is_dir()
