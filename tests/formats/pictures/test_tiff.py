import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import floodplane as fp
from floodplane._errors import Note
from floodplane._public.raster import unwrapped
from floodplane._raster.raster_data import RasterData

pytestmark = pytest.mark.filterwarnings("error::floodplane._errors.Note")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def noise(shape, dtype="u1"):
    return np.random.default_rng(1).uniform(0, 127, shape).astype(dtype)


def brightened(name):
    record = unwrapped(fp.open(name))
    return fp.Raster(replace(record, data=record.data + 1))


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt"])
def test_fax_pages(compression):
    ink = noise((30, 45)) > 90
    Image.fromarray(ink).save("a.tif", compression=compression)
    with pytest.warns(Note, match="CCITT"):
        fp.open("a.tif").save("a.tif")
    with Image.open("a.tif") as image:
        assert np.array_equal(image, ink)


@pytest.mark.parametrize("bits", [2, 4, 12])
def test_odd_depths_are_kept(bits):
    data = noise((5, 7), "u1" if bits < 8 else "u2") % (1 << bits)
    digits = (data[..., None] >> np.arange(bits)[::-1] & 1).reshape(5, -1)
    strips = iter([np.packbits(digits, axis=1).tobytes()])
    tifffile.imwrite("a.tif", strips, shape=(5, 7), dtype=data.dtype, bitspersample=bits)
    fp.open("a.tif").save("b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert file.pages[0].bitspersample == bits
        assert np.array_equal(file.asarray(), data)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((40, 50), {"tile": (16, 16), "compression": "lzw", "predictor": 2}),
        ((3, 9, 8), {"photometric": "rgb", "planarconfig": "separate", "byteorder": ">"}),
        ((9, 8, 4), {"photometric": "rgb", "extrasamples": [1], "bigtiff": True}),
        ((9, 8, 4), {"photometric": "separated"}),
        ((9, 8, 6), {"photometric": "minisblack", "planarconfig": "contig"}),
        ((3, 9, 4), {"photometric": "miniswhite", "metadata": None}),
        ((9, 8, 5), {"photometric": "separated", "extrasamples": [1]}),
        ((9, 8, 2), {"photometric": "miniswhite", "extrasamples": [1]}),
        ((3, 9, 8), {"photometric": "rgb", "planarconfig": 2, "metadata": {"axes": "CYX"}}),
        ((1, 9, 1), {"photometric": "minisblack"}),
        ((2, 5, 2, 9, 8), {"imagej": True, "metadata": {"axes": "TZCYX", "Info": "kept"}}),
        ((5, 2, 9, 8), {"ome": True, "metadata": {"axes": "ZCYX"}}),
    ],
)
def test_layouts_are_written_back(shape, options):
    def summary(name):
        with tifffile.TiffFile(name) as file:
            page, series = file.pages[0], file.series[0]
            names = "photometric compression predictor planarconfig tilewidth extrasamples"
            kept = [getattr(page, name) for name in names.split()]
            ome = file.is_ome and tifffile.xml2dict(file.ome_metadata)["OME"] | {"UUID": None}
            whole = [file.byteorder, file.is_bigtiff, file.imagej_metadata, ome]
            return kept, whole, series.axes, series.asarray().tolist()

    tifffile.imwrite("a.tif", noise(shape, "u2"), **options)
    fp.open("a.tif").save("b.tif")
    assert summary("b.tif") == summary("a.tif")


def test_a_hyperstack_has_channels_a_series_and_a_scale():
    details = {"axes": "TZCYX", "unit": "micron", "spacing": 3}
    data = noise((2, 5, 2, 9, 8), "u1")
    tifffile.imwrite("a.tif", data, imagej=True, resolution=(2, 2), metadata=details)
    raster = fp.open("a.tif")
    assert (unwrapped(raster).axes.roles, raster.spacing, raster.unit) == (
        "tzbyx",
        (3, 0.5, 0.5),
        "um",
    )


def test_a_mask_of_a_stack_keeps_its_scale():
    details = {"axes": "ZYX", "unit": "um", "spacing": 3}
    data = noise((5, 9, 8), "f4")
    tifffile.imwrite("a.tif", data, imagej=True, resolution=(2, 2), metadata=details)
    fp.open("a.tif").with_values(data > 50).save("b.tif")
    mask = fp.open("b.tif")
    assert np.array_equal(mask, data > 50)
    assert mask.spacing == (3, 0.5, 0.5)


@pytest.mark.parametrize("shape", [(3, 4, 3), (4, 1), (2, 3, 5, 4), (1, 6, 5)])
def test_plain_arrays_are_not_taken_for_colour(shape):
    data = noise(shape, "u1")
    fp.Raster(RasterData(data)).save("a.tif")
    raster = fp.open("a.tif")
    assert unwrapped(raster).channel_axis is None
    assert np.array_equal(raster, data)


def test_jpeg_compression_is_not_applied_twice():
    tifffile.imwrite("a.tif", noise((32, 32, 3), "u1"), compression="jpeg")
    assert unwrapped(fp.open("a.tif")).coding.is_lossy
    with pytest.warns(Note, match="JPEG compression"):
        fp.open("a.tif").save("b.tif")
    with Image.open("b.tif") as image:
        assert np.array_equal(image, tifffile.imread("a.tif"))


@pytest.mark.parametrize("size", [(12, 12), (24, 24), (48, 48), (22, 22), (5, 7)])
@pytest.mark.parametrize("options", [{}, {"metadata": None}, {"metadata": {"axes": "YX"}}])
def test_pages_of_different_sizes_are_refused(size, options):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(noise((24, 24)), **options)
        file.write(noise(size, "u2" if size == (24, 24) else "u1"), **options)
    with pytest.raises(ValueError, match="pages are not one stack"):
        fp.open("a.tif")


@pytest.mark.parametrize("marks", [{"subfiletype": 2}, {}])
def test_the_pages_of_a_document_stand_alone_and_keep_their_own_tags(marks):
    def summary():
        with tifffile.TiffFile("a.tif") as file:
            return [
                (p.subfiletype, p.tags.valueof(297), p.description, p.resolution)
                for p in file.pages
            ]

    with tifffile.TiffWriter("a.tif") as file:
        for n in range(3):
            tags = [] if marks else [(297, "H", 2, (n, 3))]
            own = {"description": f"page {n}", "resolution": (100 + n, 100), "extratags": tags}
            file.write(noise((5, 6)) > 50, metadata=None, **own, **marks)
    before, raster = summary(), fp.open("a.tif")
    raster.save("a.tif")
    assert summary() == before
    raster.with_values(np.asarray(raster) * 2).save("mask.tif")
    assert [unwrapped(fp.open(name)).series_axes for name in ("a.tif", "mask.tif")] == [(0,), (0,)]
    assert fp.open("a.tif").dims == ("page", "y", "x")


@pytest.mark.parametrize("shape", [(65, 48), (5, 65, 48), (65, 48, 3)])
@pytest.mark.parametrize(
    ("kind", "subifds"), [("ome", 2), ("shaped", 2), ("shaped", 0), ("plain", 2), ("plain", 0)]
)
def test_a_pyramid_is_rebuilt(shape, kind, subifds):
    def reduced(data, step):
        return data[::step, ::step] if shape[0] == 65 else data[:, ::step, ::step]

    data, options = noise(shape), {"metadata": None} if kind == "plain" else {}
    with tifffile.TiffWriter("a.tif", ome=kind == "ome") as file:
        file.write(data, subifds=subifds, tile=(16, 16), **options)
        for step in 2, 4:
            file.write(reduced(data, step), subfiletype=1, tile=(16, 16), **options)
    brightened("a.tif").save("a.tif")
    with tifffile.TiffFile("a.tif") as file:
        assert len(file.pages[0].subifds or ()) == subifds
        for level, step in zip(file.series[0].levels, (1, 2, 4), strict=True):
            assert np.array_equal(level.asarray(), reduced(data + 1, step))
    assert np.array_equal(fp.open("a.tif"), data + 1)


def test_a_smaller_copy_is_a_level_even_if_it_is_not_marked():
    data = noise((32, 32))
    means = data.reshape(16, 2, 16, 2).mean(axis=(1, 3)).astype("u1")
    Image.fromarray(data).save("a.tif", save_all=True, append_images=[Image.fromarray(means)])
    brightened("a.tif").save("a.tif")
    assert np.array_equal(tifffile.imread("a.tif", key=1), data[::2, ::2] + 1)


def test_thumbnails_and_statistics_go_in_silence():
    def resource(number, body):
        return struct.pack(">4sHHI", b"8BIM", number, 0, len(body)) + body + bytes(len(body) % 2)

    xmp = b"<x><xmp:Thumbnails><rdf:Alt>OLD</rdf:Alt></xmp:Thumbnails><dc:title>a</dc:title></x>"
    photoshop = resource(1036, b"OLD") + resource(1008, b"caption")
    gdal = '<GDALMetadata><Item name="STATISTICS_MEAN" sample="0">OLD</Item></GDALMetadata>'
    tags = [(700, "B", 0, xmp), (34377, "B", 0, photoshop), (42112, "s", 0, gdal), (281, "H", 1, 9)]
    with tifffile.TiffWriter("a.tif") as file:
        file.write(noise((8, 8)), metadata=None, extratags=tags)
        file.write(noise((4, 4, 3)), metadata=None, subfiletype=1)
    brightened("a.tif").save("a.tif")
    assert b"OLD" not in Path("a.tif").read_bytes()
    with tifffile.TiffFile("a.tif") as file:
        (page,) = file.pages
        assert page.tags[700].value == b"<x><dc:title>a</dc:title></x>"
        assert (page.tags[34377].value, 281 in page.tags) == (resource(1008, b"caption"), False)


def test_trailing_data_is_not_lost_in_place():
    tifffile.imwrite("a.tif", noise((5, 6)))
    Path("a.tif").write_bytes(Path("a.tif").read_bytes() + b"an instrument's log")
    with pytest.raises(ValueError, match="trailing data would be lost"):
        fp.open("a.tif").save("a.tif")


def test_planar_samples_that_are_no_channels_stay_in_the_files_order():
    data = noise((3, 5, 6), "u2")
    tifffile.imwrite("a.tif", data, photometric="rgb", planarconfig="separate")
    assert fp.open("a.tif").shape == (5, 6, 3)
    raster = fp.open("a.tif", channel_axis="none")
    raster.save("b.tif")
    raster.with_values(data > 50).save("mask.tif")
    assert np.array_equal(raster, data)
    assert np.array_equal(tifffile.imread("b.tif"), data)
    assert np.array_equal(fp.open("mask.tif"), data > 50)


@pytest.mark.parametrize("kind", [{}, {"imagej": True}, {"ome": True}])
def test_a_new_quantity_has_no_text_of_the_inputs(kind):
    details = {"axes": "TZYX", "Info": "SECRET", "Name": "SECRET", "patient": "SECRET"}
    tags = [(315, "s", 0, "SECRET"), (65000, "s", 0, "SECRET"), (274, "H", 1, 6)]
    data = noise((2, 5, 6, 7))
    tifffile.imwrite("a.tif", data, metadata=details, extratags=tags, software="SECRET", **kind)
    fp.open("a.tif").with_values(data > 50).save("b.tif")
    assert b"SECRET" not in Path("b.tif").read_bytes().replace(b"\0", b"")
    with tifffile.TiffFile("b.tif") as file:
        (series,) = file.series
        assert (series.kind, series.axes) == (next(iter(kind), "shaped"), "TZYX")
        assert series.keyframe.tags[274].value == 6


@pytest.mark.parametrize("options", [{"metadata": None}, {"imagej": True}, {"compression": "zlib"}])
def test_a_stack_cut_anywhere_is_never_a_shorter_stack(options):
    data = noise((5, 6, 7), "u1")
    tifffile.imwrite("a.tif", data, **options)
    whole = Path("a.tif").read_bytes()
    for end in range(0, len(whole), 7):
        Path("cut.tif").write_bytes(whole[:end])
        try:
            raster = fp.open("cut.tif")
        except ValueError:
            continue
        assert np.array_equal(raster, data)


@pytest.mark.parametrize("shape", [(9, 8), (9, 8, 3), (1, 9, 8)])
@pytest.mark.parametrize("later", [{}, {"metadata": None}, {"compression": "zlib"}])
def test_a_stack_saved_page_by_page_opens_whole(shape, later):
    data = noise((5, *shape), "u1")
    for index, page in enumerate(data):
        tifffile.imwrite("a.tif", page, append=True, **later if index else {})
    raster = fp.open("a.tif")
    assert np.array_equal(raster, data.squeeze())
    raster.save("b.tif")
    assert np.array_equal(tifffile.imread("b.tif"), data.squeeze())


def test_pages_with_other_palettes_are_no_stack():
    pages = [Image.fromarray(noise((4, 4))) for _ in range(2)]
    for page, color in zip(pages, ([200, 0, 0], [0, 0, 200]), strict=True):
        page.putpalette(color * 256)
    pages[0].save("a.tif", save_all=True, append_images=pages[1:])
    with pytest.raises(ValueError, match="other colours"):
        fp.open("a.tif")


def test_tags_are_kept_or_named():
    kept = [(333, "s", 0, "c m y k"), (336, "H", 2, (0, 255)), (315, "s", 0, "me")]
    kept += [(65001, "s", 0, "private"), (65002, "d", 2, (0.5, 2)), (65003, "2I", 1, (1, 3))]
    lost = [(65000, "I", 1, 8)]  # it may be an offset
    options = {"photometric": "separated", "description": "mine", "iccprofile": b"profile"}
    tifffile.imwrite("a.tif", noise((5, 6, 4), "u1"), extratags=kept + lost, **options)
    with pytest.warns(Note, match="the input's tag 65000$"):
        fp.open("a.tif").save("b.tif")
    with tifffile.TiffFile("b.tif") as file:
        page = file.pages[0]
        assert (page.description, page.iccprofile) == ("mine", b"profile")
        assert [page.tags.valueof(tag[0]) for tag in kept] == [tag[3] for tag in kept]


def test_exif_tags_are_not_lost_in_place():
    Image.fromarray(noise((5, 6))).save("a.tif", tiffinfo={34665: {36867: "2020:01:01 00:00:00"}})
    with pytest.raises(ValueError, match="EXIF tags would be lost"):
        fp.open("a.tif").save("a.tif")


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "lost"),
    [
        ((5, 6, 4), "u1", {"photometric": "separated"}, "CMYK"),
        ((5, 6, 4), "u1", {"photometric": "rgb", "extrasamples": [1]}, "premultiplied"),
        ((5, 6, 3), "u1", {"photometric": "cielab"}, "CIELAB"),
        ((5, 6), "u1", {"photometric": "miniswhite"}, "0 is white"),
        ((5, 6), "f4", {"photometric": "miniswhite"}, "MINISWHITE"),
    ],
)
def test_a_colour_model_that_stays_behind_is_named(shape, dtype, options, lost):
    tifffile.imwrite("a.tif", noise(shape, dtype), **options)
    with pytest.warns(Note, match=lost):
        fp.open("a.tif").save("b.npy")


@pytest.mark.parametrize("dtype", ["i4", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {"photometric": "miniswhite"},
        {"colormap": noise((3, 256), "u2")},
        {"compression": "jpeg", "iccprofile": b"profile"},
        {"extratags": [(42112, "s", 0, "<GDALMetadata/>"), (301, "H", 256, (1,) * 256)]},
    ],
)
def test_derived_numbers_keep_only_the_resolution(options, dtype):
    tifffile.imwrite("a.tif", noise((16, 16), "u1") % 16, resolution=(3, 4), **options)
    data = noise((16, 16), dtype) * -1000
    fp.open("a.tif").with_values(data).save("b.tif")
    with tifffile.TiffFile("b.tif") as file:
        page = file.pages[0]
        assert (page.photometric, page.dtype, page.resolution) == (1, dtype, (3, 4))
        assert not {301, 320, 34675, 42112} & set(page.tags.keys())
        assert np.array_equal(page.asarray(), data)
