"""Zarr on the command line."""

import json
import os
import shutil
import signal
from pathlib import Path

import nibabel
import numcodecs
import numpy as np
import pytest
import zarr
from commands import make_link
from zarr.codecs import BloscCodec, BytesCodec, GzipCodec, TransposeCodec

import floodplane as fp
from floodplane._io.formats.zarr import Target
from floodplane._io.formats.zarr.reading import Reader

RNG = np.random.default_rng(0)
MASK = (RNG.random((13, 14, 15)) < 0.7).astype(np.uint16)
LABELS = MASK * (1 + np.arange(15, dtype=np.uint16) // 8)
HEIGHTS = np.where(RNG.random((20, 21)) < 0.03, np.nan, RNG.random((20, 21)))
COLORS = np.array([[0, 0, 0], [9, 0, 9], [9, 1, 9]], np.uint8)[LABELS]


@pytest.fixture(autouse=True)
def a_block_for_each_chunk(monkeypatch):
    monkeypatch.setattr("floodplane._chunked.lazy.BLOCK_BYTES", 0)


def save(data, name="in.zarr", **options):
    return zarr.create_array(name, data=data, **{"chunks": (8,) * data.ndim, **options})


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("data", "command"),
    [
        (MASK, "holes --max-size 3"),
        (MASK > 0, "holes --axes 1,2 --connectivity 8 --wrap 2 --workers 1"),
        (LABELS, "holes --value 7"),
        (LABELS, "holes --value 0"),
        (LABELS, "holes --labels"),
        (LABELS, "holes --above 1"),
        (LABELS, "clear-border --background 1"),
        (LABELS, "clear-border --above 0"),
        (LABELS, "flood --at 5,5,5 --at 1,1,12 --from border --boundary 1"),
        (LABELS, "fill --at 6,6 --axes 1,2 --value 2"),
        (HEIGHTS, "flood --at 9,9 --at 3,3 --tolerance 0.4"),
        (HEIGHTS, "fill --xy 4,9 --tolerance 0.3 --compare neighbor --value nan"),
        (HEIGHTS, "flood --from nodata --high 0.5"),
        (HEIGHTS, "fill --from nodata --from border --high 0.5 --value -1"),
        (HEIGHTS, "holes --above 0.4"),
        (COLORS, "holes --channel-axis 3 --labels"),
        (COLORS, "holes --channel-axis 3 --value red"),
        (COLORS, "holes --channel-axis 3 --above 5,-1,5"),
        (COLORS, "clear-border --channel-axis 3"),
        (COLORS.T, "flood --channel-axis 0 --from border --boundary 0,0,0"),
        (COLORS.T, "fill --channel-axis 0 --from border --low 1,0,1 --value 1,2,3"),
        (COLORS.astype("f4"), "holes --channel-axis 3 --above 5"),
        (np.stack([MASK / 2] * 3, -1).astype("f4"), "holes --channel-axis 3"),
        (LABELS, "holes"),
        (LABELS, "holes --above 300"),
        (LABELS, "holes --background 7 --value 1"),
        (LABELS, "holes --labels --max-size 0"),
        (LABELS, "clear-border --background 7"),
        (LABELS, "flood --at 5,5,5 --boundary 7"),
        (LABELS, "flood --at 5,5,5 --low 7"),
        (LABELS, "fill --at 5,5,5 --low 0 --value 1"),
        (LABELS * 0, "fill --at 5,5,5 --value 0"),
        (LABELS * 0, "holes --wrap 0,1,2"),
        (LABELS * 0, "holes --wrap 0,1,2 --above 0"),
        (LABELS / 2, "flood --from nodata --high 1"),
        (LABELS[:1], "holes --value 1"),
    ],
)
def test_a_store_gives_what_a_file_in_memory_gives(cli, monkeypatch, data, command):
    np.save("in.npy", data)
    save(data, chunks=[2 if length == 3 else 8 for length in data.shape])
    expected = cli.run(command, "in.npy -o out.npy --json")
    monkeypatch.delattr("floodplane._chunked.lazy.Lazy.whole")  # it is never loaded
    run = cli.run(command, "in.zarr -o out.zarr --json")
    assert (run.status, run.out) == (expected.status, expected.out)
    assert run.err == expected.err.replace(".npy", ".zarr")
    assert Path("out.zarr").exists() == Path("out.npy").exists() == (run.status == 0)
    if run.status == 0:
        result = zarr.open_array("out.zarr")[:]
        np.testing.assert_array_equal(result, np.load("out.npy"), strict=True)


@pytest.mark.parametrize(
    "layout",
    [
        {"dimension_names": ["z", "y", "x"], "fill_value": 1},
        {"chunks": (2, 4, 4), "shards": (8, 8, 8), "compressors": BloscCodec(cname="lz4")},
        {
            "filters": [TransposeCodec(order=(2, 0, 1))],
            "serializer": BytesCodec(endian="big"),
            "compressors": GzipCodec(level=2),
            "chunk_key_encoding": {"name": "v2", "separator": "."},
        },
        {"zarr_format": 2, "compressors": None, "fill_value": None},
        {
            "zarr_format": 2,
            "order": "F",
            "filters": [numcodecs.Delta("<u2")],
            "compressors": numcodecs.Blosc("zstd", 3),
            "chunk_key_encoding": {"name": "v2", "separator": "/"},
        },
    ],
)
def test_the_layout_is_kept(cli, layout):
    source = save(MASK, attributes={"note": "é", "_ARRAY_DIMENSIONS": list("zyx")}, **layout)
    before = files_in("in.zarr")
    assert "note:" not in cli("holes in.zarr -o out.zarr").err
    result = zarr.open_array("out.zarr")
    assert result.metadata == zarr.open_array("in.zarr").metadata
    np.testing.assert_array_equal(result, fp.fill_holes(MASK))

    cli("flood in.zarr -o out.zarr --from border --low 1")
    mask = zarr.open_array("out.zarr")
    assert (mask.dtype, mask.chunks, mask.shards) == (np.uint8, source.chunks, source.shards)
    assert dict(mask.attrs) == {"_ARRAY_DIMENSIONS": list("zyx")}
    np.testing.assert_array_equal(mask, fp.flood(MASK, fp.Border(), low=1))
    assert files_in("in.zarr") == before


def test_a_lossy_codec_is_left_out(cli):
    save(MASK.astype("f4"), zarr_format=2, filters=[numcodecs.Quantize(0, "f4")])
    assert "the input's codec quantize" in cli("holes in.zarr -o out.zarr --value 0.123").err
    assert np.float32(0.123) in zarr.open_array("out.zarr")[:]


def test_a_mask_loses_the_channel_axis_and_its_name(cli):
    save(COLORS.T, dimension_names=list("cxyz"), attributes={"_FillValue": 9, "by": "me"})
    cli("holes in.zarr -o out.zarr --above 5,-1,5")
    mask = zarr.open_array("out.zarr")
    assert (mask.metadata.dimension_names, dict(mask.attrs)) == (tuple("xyz"), {})
    np.testing.assert_array_equal(mask, fp.fill_holes(MASK.T))


def save_ome(data, version, path="s0"):
    axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    levels = [
        {"path": name, "coordinateTransformations": [{"type": "scale", "scale": [9, 1, 2, s, s]}]}
        for name, s in ((path, 0.5), ("s1", 1))
    ]
    ome = {"multiscales": [{"axes": axes, "datasets": levels}], "omero": {"channels": []}}
    attributes = {"ome": {**ome, "version": "0.5"}} if version == 3 else ome
    group = zarr.create_group("in.ome.zarr", zarr_format=version, attributes=attributes)
    group.create_array("s0", data=data, chunks=(1, 1, 8, 8, 8))
    group.create_array("s1", data=data[..., ::2, ::2].copy())


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("source", ["in.ome.zarr", "in.ome.zarr/s0"])
def test_ome_zarr(cli, version, source):
    series = np.stack([MASK, 1 - MASK])[:, None]
    save_ome(series, version)
    run = cli("holes -o out.zarr --json", source)
    assert "note:" not in run.err
    expected = fp.fill_holes(series, axes=(2, 3, 4))
    report = json.loads(run.out)
    assert (report["volume"], report["unit"]) == ((expected != series).sum() / 2, "um^3")
    group = zarr.open_group("out.zarr", mode="r")
    assert (group.metadata.zarr_format, sorted(group)) == (version, ["s0", "s1"])
    np.testing.assert_array_equal(group["s0"], expected)
    np.testing.assert_array_equal(group["s1"], expected[..., ::2, ::2])
    ome = group.attrs.get("ome", group.attrs)
    assert [level["path"] for level in ome["multiscales"][0]["datasets"]] == ["s0", "s1"]
    assert "omero" in ome


def test_a_mask_of_a_flat_ome_image_with_channels(cli):
    save_ome(np.stack([MASK[0], MASK[0]])[None, :, None], 3)
    report = cli.report("holes in.ome.zarr -o out.zarr --channel 0 --above 0")
    assert report["area"] == report["cells"] / 4 > 0
    group = zarr.open_group("out.zarr", mode="r")
    np.testing.assert_array_equal(group["s0"], fp.fill_holes(MASK[0])[None, None, None])
    assert "omero" not in group.attrs["ome"]


def test_an_ome_level_outside_the_store_is_refused(cli):
    save(MASK[None, None], "other.zarr")
    save_ome(MASK[None, None], 3, "../other.zarr")
    assert "not inside" in cli.refusal("holes in.ome.zarr -o out.zarr")


def test_arrays_in_a_group(cli):
    zarr.create_group("all.zarr").create_array("raw", data=MASK)
    assert "members to the path: raw" in cli.refusal("holes all.zarr --json")
    cli("holes all.zarr/raw -o all.zarr/solid")
    np.testing.assert_array_equal(zarr.open_group("all.zarr")["solid"], fp.fill_holes(MASK))


def test_other_formats_and_commands_load_the_store(cli):
    save(HEIGHTS)
    cli("depressions in.zarr -o out.zarr --max-size 9999")
    np.testing.assert_array_equal(zarr.open_array("out.zarr"), fp.fill_depressions(HEIGHTS))
    assert "--max-bytes" in cli.refusal("depressions in.zarr -o out.zarr --drain --max-bytes 1K")
    cli("holes in.zarr --above 0.4 -o out.npy")
    cli("clear-border out.npy -o back.zarr")
    np.testing.assert_array_equal(zarr.open_array("back.zarr"), fp.clear_border(np.load("out.npy")))
    assert cli.cells("holes in.zarr --above 0.4 --preview look.png --max-bytes 4K") > 0


def test_a_result_with_more_channels_gets_a_new_layout(cli):
    save(COLORS[0] * 20, dimension_names=list("yxc"))
    np.save("in.npy", COLORS[0] * 20)
    cli("background in.zarr -o out.zarr")
    cli("background in.npy -o out.npy --channel-axis 2")
    np.testing.assert_array_equal(zarr.open_array("out.zarr")[:], np.load("out.npy"), strict=True)


@pytest.mark.parametrize("multiscales", [{"layout": []}, [{"datasets": [{"path": "0"}]}]])
def test_levels_of_another_convention_are_plain_arrays(cli, multiscales):
    group = zarr.create_group("in.zarr", attributes={"multiscales": multiscales})
    group.create_array("0", data=MASK)
    cli("holes in.zarr/0 -o out.zarr")
    np.testing.assert_array_equal(zarr.open_array("out.zarr"), fp.fill_holes(MASK))


def test_each_chunk_is_decoded_once_a_pass(cli, monkeypatch):
    save(LABELS)
    regions, read = [], Reader.cells
    monkeypatch.setattr(Reader, "cells", lambda *given: regions.append(given[1]) or read(*given))
    cli("holes in.zarr -o out.zarr --above 0 --json --max-bytes 1K")
    assert 8 < len(regions) <= 2 * 8  # a thread may still hold its last block of the first pass


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("holes in.zarr -o in.zarr", "input's store"),
        ("holes in.zarr -o in.zarr/c", "not a Zarr store"),
        ("holes in.zarr -o in.zarr/new", "input's store"),
        ("holes in.zarr -o link.zarr", "input's store"),
        ("holes in.zarr -o papers.zarr", "not a Zarr store"),
        ("holes in.zarr -o out.zarr", "give --value to fill"),
        ("holes in.zarr -o out.zarr --value 70000", "--value 70000"),
        ("flood in.zarr -o out.zarr --from border --tolerance 1", "--low and --high"),
        ("flood in.zarr -o out.zarr --from nodata --low 1", "no nodata"),
        ("flood in.zarr -o out.zarr --at 99,0,0", "outside"),
        ("holes papers.zarr -o out.zarr", "not a Zarr folder"),
        ("holes missing.zarr -o out.zarr", "no such file"),
        ("holes in.zarr -o out.npy --scheduler anything", "from Zarr to Zarr"),
        ("holes in.zarr -o out.zarr --scheduler nonsense://127.0.0.1", "cannot be reached"),
    ],
)
def test_refusals_change_nothing(cli, command, message):
    save(LABELS)
    if "link.zarr" in command:
        make_link("link.zarr", "in.zarr")
    Path("papers.zarr").mkdir()
    Path("papers.zarr/thesis.txt").write_text("years of work")
    before = files_in("."), sorted(Path().iterdir())
    assert message in cli.refusal(command)
    assert (files_in("."), sorted(Path().iterdir())) == before


def test_bad_stores(cli):
    save(MASK)
    Path("in.zarr/c/1/0/1").write_bytes(b"junk")
    assert "in.zarr: a chunk from cell 8,0,8" in cli.refusal("holes in.zarr -o out.zarr")
    Path("in.zarr/zarr.json").write_text("{")
    assert "damaged" in cli.refusal("holes in.zarr -o out.zarr")
    for name, options, message in (
        ("a.zarr", {"shape": (4, 0)}, "no grid"),
        ("b.zarr", {"shape": (10**6,) * 3}, "more than one run"),
        ("c.zarr", {"dtype": "c8"}, "complex64"),
        ("d.zarr", {"zarr_format": 2, "compressors": numcodecs.Pickle()}, "pickle"),
    ):
        zarr.create_array(name, **{"shape": (4, 4), "dtype": "u1", **options})
        assert message in cli.refusal("holes --json", name)


def test_a_store_that_a_worker_cannot_see_is_not_taken_for_empty(cli, monkeypatch):
    save(MASK)
    read = Reader.cells

    def vanish(store, region):
        shutil.rmtree("in.zarr", ignore_errors=True)
        return read(store, region)

    monkeypatch.setattr(Reader, "cells", vanish)
    assert "same path" in cli.refusal("holes in.zarr -o out.zarr --workers 1")


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_run_leaves_the_old_output(cli, monkeypatch, failure):
    save(MASK)
    save(LABELS, "out.zarr")
    before, write = files_in("."), Target.write

    def fail_on_one(target, region, *cells):
        write(target, region, *cells)
        if all(piece.start for piece in region):
            raise failure

    monkeypatch.setattr(Target, "write", fail_on_one)
    run = cli.run("holes in.zarr -o out.zarr")
    assert run.status in (2, 130)
    assert "out.zarr: no space" in run.err or "interrupted" in run.err
    assert files_in(".") == before


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_run_leaves_nothing_that_opens(cli):
    save(MASK)
    before = files_in("in.zarr")
    die_after_writing = (
        "import os; from floodplane._io.formats.zarr import Target; write = Target.write\n"
        "Target.write = lambda *given: write(*given) or os.kill(os.getpid(), 9)"
    )
    run = cli.process("holes in.zarr -o out.zarr", before=die_after_writing)
    assert run.status == -signal.SIGKILL
    (draft,) = Path().glob(".floodplane-*")
    assert files_in(draft)
    assert not [*draft.rglob("zarr.json"), *Path().glob("out.zarr")]
    assert files_in("in.zarr") == before


@pytest.mark.parametrize("library", ["zarr", "dask"])
def test_a_missing_library_names_the_extra(cli, library):
    save(MASK)
    run = cli.process("holes in.zarr --json", before=f"sys.modules['{library}'] = None")
    assert run.status == 2
    assert "floodplane[dask]" in run.err


def test_the_brain(cli, data, monkeypatch):
    monkeypatch.setattr("floodplane._chunked.lazy.BLOCK_BYTES", 1 << 20)
    source = data / "medical/mni152_t1.nii.gz"
    save(np.asarray(nibabel.load(source).dataobj), chunks=(50, 50, 50))
    report = cli.report("holes in.zarr -o out.zarr --above 100")
    assert report["cells"] == 15424
    assert report["bbox"] == cli.report("holes --above 100", source)["bbox"]
