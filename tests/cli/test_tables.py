"""Tables of one input and of many, and the choices of values, faces and walls."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
from maps import save
from numpy.testing import assert_array_equal
from PIL import Image
from skimage.measure import regionprops_table

import floodplane as fp
from floodplane._io import csv_files

CELLS = np.uint8(
    [[0, 0, 0, 0, 0], [7, 0, 3, 3, 0], [7, 0, 0, 0, 0], [0, 0, 7, 0, 0], [0, 0, 0, 0, 0]]
)
UTM = {"crs": "EPSG:32633", "transform": rasterio.Affine(100, 0, 5e5, 0, -100, 5e6)}


def test_a_stain_in_real_nuclei(cli, data):
    dna, stain = (data / f"microscopy/nuclei_{name}.tif" for name in ("dna", "ph3"))
    cli("label", dna, "-o labels.npy --above 40 --table t.csv --intensity", stain)
    table = pd.read_csv("t.csv")
    assert (len(table), table["sum"].sum(), round(table["mean"].max(), 3)) == (307, 402419, 140.284)
    names = ["intensity_mean", "intensity_min", "intensity_max"]
    theirs = regionprops_table(np.load("labels.npy"), np.asarray(fp.open(stain)), names)
    np.testing.assert_allclose(table[["mean", "min", "max"]], pd.DataFrame(theirs))


def test_an_intensity_with_channels_and_gaps(cli):
    save("a.tif", CELLS, **UTM)
    Image.fromarray(np.dstack([CELLS, 2 * CELLS, CELLS + 1])).save("rgb.png")
    save("gaps.tif", CELLS, nodata=3, then=lambda file: setattr(file, "scales", [0.5]), **UTM)
    cli("label a.tif --table rgb.csv --intensity rgb.png --by value")
    table = pd.read_csv("rgb.csv")
    assert table[["value", "area", "mean-1", "sum-2"]].values.tolist() == [
        [3, 2e4, 6, 8],
        [7, 3e4, 14, 24],
    ]
    cli("label a.tif --table gaps.csv --intensity gaps.tif")
    table = pd.read_csv("gaps.csv")
    assert_array_equal(
        table[["sum", "mean", "x"]], [[7, 3.5, 500050], [0, np.nan, 500300], [3.5, 3.5, 500250]]
    )


def test_many_inputs_give_one_table_whose_names_stay_text(cli):
    quoted = "b,c.tif" if sys.platform == "win32" else 'b,"c".tif'  # Windows allows no " in a name
    names = ["=1+1.npy", quoted, "bad.npy", "é.npy"]
    np.save(names[0], CELLS), np.save(names[3], CELLS[None] == 3)
    save(names[1], CELLS, **UTM)
    Path(names[2]).touch()
    assert cli.run("label", *names, "--table t.csv").status == 2
    table = pd.read_csv("t.csv")
    assert table["file"].tolist() == ["'=1+1.npy"] * 3 + [names[1]] * 3 + [names[3]]
    assert table["area"].count() == 3
    assert "made from" in cli.refusal("label", *names, "--table", names[0])


def test_a_table_is_spelled_exactly_in_every_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_files, "BATCH_ROWS", 7)
    rng = np.random.default_rng(0)
    table = {
        "float": rng.normal(size=30) * 10.0 ** rng.integers(-300, 300, 30),
        "int": rng.integers(-(2**63), 2**63, 30),
        "bool": rng.random(30) < 0.5,
        "text": np.array(["a\nb", "1,2,3", "x"] * 10),
    }
    csv_files.write_csv(table, tmp_path / "t.csv", ",")
    read = pd.read_csv(tmp_path / "t.csv", converters={"float": float})
    assert {name: read[name].tolist() for name in read} == {k: v.tolist() for k, v in table.items()}


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("remove-small --max-size 2 --only 3", 2),
        ("remove-small --max-size 2ha --only 7", 3),
        ("remove-small --max-size 110000ft^2", 1),
        ("keep-largest --only 3", 0),
        ("clear-border --only 3,7", 2),
        ("clear-border --border-axes 0", 0),
        ("clear-border --border-ends last", 0),
        ("flood --from border --low 1 --border-axes 1 --border-ends first", 2),
        ("flood --at 0,0 --walls a.tif --low 0", 20),
        ("flood --lonlat 15.003,45.152", 2),
    ],
)
def test_choices(cli, line, cells):
    save("a.tif", CELLS, **UTM)
    assert cli.cells(line, "a.tif") == cells


def test_outlines_by_value_and_of_many_files(cli):
    import pyogrio.raw
    import shapely

    for name in ("a.tif", "b.tif"):
        save(name, CELLS, **UTM)
    cli("label a.tif b.tif --by value --table t.gpkg")
    about, _, outlines, columns = pyogrio.raw.read("t.gpkg")
    assert shapely.area(shapely.from_wkb(outlines)).tolist() == [2e4, 3e4] * 2
    assert columns[list(about["fields"]).index("file")].tolist() == ["a.tif"] * 2 + ["b.tif"] * 2


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="needs GDAL's programs")
@pytest.mark.parametrize("name", ["t.gpkg", "t.geojson"])
def test_ogrinfo_finds_every_outline_valid(cli, name):
    save("in.tif", np.random.default_rng(0).integers(3, size=(60, 60)), "uint8")
    pieces = cli.report("label in.tif --connectivity 8 --table", name)["pieces"]
    query = f"SELECT sum(ST_IsValid({'geom' if 'gpkg' in name else 'geometry'})) AS valid FROM t"
    said = subprocess.check_output(
        ["ogrinfo", "-dialect", "sqlite", "-sql", query, name], text=True
    )
    assert f"valid (Integer) = {pieces}\n" in said
