from dataclasses import replace

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from floodplane._errors import Note
from floodplane._io import files
from floodplane._io.errors import FileError, FormatError
from floodplane._io.formats.tiff import codecs
from floodplane._raster.raster import Raster


def noise(shape, dtype):
    return np.random.default_rng(1).uniform(0, 127, shape).astype(dtype)


def decode_without_imagecodecs(path):
    with tifffile.TiffFile(path) as file:
        return codecs.decode(file.pages[0])


@given(
    dtype=st.sampled_from(["u1", "i1", "u2", "i4", "u8", "f4", "f8"]),
    compression=st.sampled_from(["lzw", "packbits", "zlib", "zstd"]),
    predictor=st.booleans(),
    tile=st.sampled_from([None, (16, 32)]),
    planes=st.sampled_from([None, "contig", "separate"]),
    order=st.sampled_from("<>"),
)
def test_libtiff_as_a_codec(tmp_path, dtype, compression, predictor, tile, planes, order):
    data = noise({None: (21, 37), "contig": (21, 37, 3), "separate": (3, 21, 37)}[planes], dtype)
    tifffile.imwrite(
        tmp_path / "a.tif",
        data,
        photometric="rgb" if planes else "minisblack",
        planarconfig=planes,
        compression=compression,
        predictor=predictor and dtype != "u8",
        tile=tile,
        rowsperstrip=8,
        byteorder=order,
    )
    assert np.array_equal(decode_without_imagecodecs(tmp_path / "a.tif"), data)


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt", "tiff_lzw"])
@pytest.mark.parametrize("tags", [{}, {266: 2}])
def test_fax_pages(tmp_path, compression, tags):
    ink = noise((30, 45), "u1") > 90
    Image.fromarray(ink).save(tmp_path / "a.tif", compression=compression, tiffinfo=tags)
    assert np.array_equal(decode_without_imagecodecs(tmp_path / "a.tif"), ink)


def test_a_rare_codec_names_its_extra(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise((16, 16, 3), "u1"), compression="webp")
    with pytest.raises(FormatError, match=r"floodplane\[codecs\]"):
        decode_without_imagecodecs(tmp_path / "a.tif")


@pytest.mark.parametrize("bits", [2, 4, 12])
def test_odd_depths_are_kept(tmp_path, bits):
    data = noise((5, 7), "u1" if bits < 8 else "u2") % (1 << bits)
    digits = (data[..., None] >> np.arange(bits)[::-1] & 1).reshape(5, -1)
    strips = iter([np.packbits(digits, axis=1).tobytes()])
    tifffile.imwrite(tmp_path / "a.tif", strips, shape=(5, 7), dtype=data.dtype, bitspersample=bits)
    assert np.array_equal(decode_without_imagecodecs(tmp_path / "a.tif"), data)
    files.write(files.read(tmp_path / "a.tif"), tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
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
@pytest.mark.filterwarnings("error")
def test_layouts_are_written_back(tmp_path, shape, options):
    def summary(name):
        with tifffile.TiffFile(tmp_path / name) as file:
            page, series = file.pages[0], file.series[0]
            names = "photometric compression predictor planarconfig tilewidth extrasamples"
            kept = [getattr(page, name) for name in names.split()]
            ome = file.is_ome and tifffile.xml2dict(file.ome_metadata)["OME"] | {"UUID": None}
            whole = [file.byteorder, file.is_bigtiff, file.imagej_metadata, ome]
            return kept, whole, series.axes, series.asarray().tolist()

    tifffile.imwrite(tmp_path / "a.tif", noise(shape, "u2"), **options)
    files.write(files.read(tmp_path / "a.tif"), tmp_path / "b.tif")
    assert summary("b.tif") == summary("a.tif")


def test_a_hyperstack_has_channels_a_series_and_a_scale(tmp_path):
    details = {"axes": "TZCYX", "unit": "micron", "spacing": 3}
    data = noise((2, 5, 2, 9, 8), "u1")
    tifffile.imwrite(tmp_path / "a.tif", data, imagej=True, resolution=(2, 2), metadata=details)
    raster = files.read(tmp_path / "a.tif")
    assert (raster.shape, raster.series_axes) == ((2, 5, 9, 8), (0,))
    assert (raster.scale.quantity, 4 * raster.scale.cell_size, raster.scale.unit) == (
        "volume",
        3,
        "um^3",
    )


def test_a_mask_of_a_stack_keeps_its_scale(tmp_path):
    details = {"axes": "ZYX", "unit": "um", "spacing": 3}
    data = noise((5, 9, 8), "f4")
    tifffile.imwrite(tmp_path / "a.tif", data, imagej=True, resolution=(2, 2), metadata=details)
    files.write(files.read(tmp_path / "a.tif").as_mask(data > 50), tmp_path / "b.tif")
    mask = files.read(tmp_path / "b.tif")
    assert np.array_equal(mask.data, data > 50)
    assert 4 * mask.scale.cell_size == 3


@pytest.mark.parametrize("shape", [(3, 4, 3), (4, 1), (2, 3, 5, 4), (1, 6, 5)])
def test_plain_arrays_are_not_taken_for_colour(tmp_path, shape):
    data = noise(shape, "u1")
    files.write(Raster(data), tmp_path / "a.tif")
    raster = files.read(tmp_path / "a.tif")
    assert raster.channel_axis is None
    assert np.array_equal(raster.data, data)


def test_jpeg_compression_is_not_applied_twice(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise((32, 32, 3), "u1"), compression="jpeg")
    with pytest.warns(Note, match="instead of JPEG"):
        files.write(files.read(tmp_path / "a.tif"), tmp_path / "b.tif")
    assert np.array_equal(Image.open(tmp_path / "b.tif"), tifffile.imread(tmp_path / "a.tif"))


def test_other_pages_stay_and_stale_thumbnails_go(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(noise((8, 8), "u1"), metadata=None)
        file.write(noise((4, 4), "u1"), metadata=None, subfiletype=1)
        file.write(noise((5, 7), "f4"), metadata=None)
    with pytest.warns(Note, match="differ in kind from the first"):
        raster = files.read(tmp_path / "a.tif")
    with pytest.warns(Note, match="thumbnails"):
        files.write(replace(raster, data=raster.data + 1), tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        first, other = (page.asarray() for page in file.pages)
    assert np.array_equal(first, noise((8, 8), "u1") + 1)
    assert np.array_equal(other, noise((5, 7), "f4"))


@pytest.mark.parametrize("options", [{"metadata": None}, {"imagej": True}, {"compression": "zlib"}])
def test_a_stack_cut_anywhere_is_never_a_shorter_stack(tmp_path, options):
    data = noise((5, 6, 7), "u1")
    tifffile.imwrite(tmp_path / "a.tif", data, **options)
    whole = (tmp_path / "a.tif").read_bytes()
    for end in range(0, len(whole), 7):
        (tmp_path / "cut.tif").write_bytes(whole[:end])
        try:
            raster = files.read(tmp_path / "cut.tif")
        except FileError:
            continue
        assert np.array_equal(raster.data, data)


@pytest.mark.parametrize("shape", [(9, 8), (9, 8, 3), (1, 9, 8)])
@pytest.mark.parametrize("later", [{}, {"metadata": None}, {"compression": "zlib"}])
@pytest.mark.filterwarnings("error")
def test_a_stack_saved_page_by_page_opens_whole(tmp_path, shape, later):
    data = noise((5, *shape), "u1")
    for index, page in enumerate(data):
        tifffile.imwrite(tmp_path / "a.tif", page, append=True, **later if index else {})
    raster = files.read(tmp_path / "a.tif")
    assert np.array_equal(raster.data, data.squeeze())
    files.write(raster, tmp_path / "b.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "b.tif"), data.squeeze())


def test_pages_with_other_palettes_are_no_stack(tmp_path):
    pages = [Image.fromarray(noise((4, 4), "u1")) for _ in range(2)]
    for page, color in zip(pages, ([200, 0, 0], [0, 0, 200]), strict=True):
        page.putpalette(color * 256)
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    with pytest.warns(Note, match="left unchanged"):
        files.write(files.read(tmp_path / "a.tif"), tmp_path / "b.tif")
    with Image.open(tmp_path / "b.tif") as image:
        image.seek(1)
        assert image.convert("RGB").getpixel((0, 0)) == (0, 0, 200)


def test_tags_are_kept_or_named(tmp_path):
    kept = [(333, "s", 0, "c m y k"), (336, "H", 2, (0, 255)), (315, "s", 0, "me")]
    lost = [(281, "H", 4, (127,) * 4), (65000, "I", 1, 8)]
    options = {"photometric": "separated", "description": "mine", "iccprofile": b"profile"}
    tifffile.imwrite(tmp_path / "a.tif", noise((5, 6, 4), "u1"), extratags=kept + lost, **options)
    with pytest.warns(Note, match="the input's MaxSampleValue tags, private tags$"):
        files.write(files.read(tmp_path / "a.tif"), tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        page = file.pages[0]
        assert (page.description, page.iccprofile) == ("mine", b"profile")
        assert [page.tags.valueof(tag[0]) for tag in kept] == [tag[3] for tag in kept]


def test_what_later_pages_say_of_themselves_is_named(tmp_path):
    for dots in (100, 200):
        tifffile.imwrite(
            tmp_path / "a.tif", noise((5, 6), "u1"), append=True, resolution=[dots] * 2
        )
    with pytest.warns(Note, match="later pages' own"):
        files.write(files.read(tmp_path / "a.tif"), tmp_path / "b.tif")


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
def test_a_colour_model_that_stays_behind_is_named(tmp_path, shape, dtype, options, lost):
    tifffile.imwrite(tmp_path / "a.tif", noise(shape, dtype), **options)
    with pytest.warns(Note, match=lost):
        files.write(files.read(tmp_path / "a.tif"), tmp_path / "b.npy")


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
@pytest.mark.filterwarnings("error")
def test_derived_numbers_keep_only_the_resolution(tmp_path, options, dtype):
    tifffile.imwrite(tmp_path / "a.tif", noise((16, 16), "u1") % 16, resolution=(3, 4), **options)
    data = noise((16, 16), dtype) * -1000
    files.write(files.read(tmp_path / "a.tif").derived(data), tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        page = file.pages[0]
        assert (page.photometric, page.dtype, page.resolution) == (1, dtype, (3, 4))
        assert not {301, 320, 34675, 42112} & set(page.tags.keys())
        assert np.array_equal(page.asarray(), data)
