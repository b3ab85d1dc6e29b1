"""Opening and saving each format beside the field's own library, and commands' further outputs.

floodplane flushes each file to the disk before it renames it into place, which no peer does.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import h5py
import mrcfile
import nibabel
import nrrd
import numpy as np
import rasterio
import SimpleITK
import tifffile
import workloads
import xarray
import zarr
from file_to_file import FILL_PICTURE, START
from PIL import Image
from timing import Job
from workloads import Array

import floodplane as fp
from wide import Row

ON_A_MAP = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 6e6)}
LABEL_SLICES = """
import cc3d, glob, tifffile
cells = tifffile.imread(sorted(glob.glob(source + "/*.tif")))
tifffile.imwrite(target, cc3d.connected_components(cells, connectivity=6), compression="zlib")
"""
LABEL_DATASET = """
import cc3d, h5py
with h5py.File(source) as old, h5py.File(target, "w") as new:
    pieces = cc3d.connected_components(old["cells"][...], connectivity=6)
    new.create_dataset("cells", data=pieces, compression="gzip")
"""


class Peer(NamedTuple):
    """A format, as its users' library reads and writes it."""

    name: str
    suffix: str
    library: str
    read: Callable[[Path], Array]
    write: Callable[[Path, Array], object]
    is_written: bool = True
    """Whether floodplane writes it too."""


def _opencv(name: str, suffix: str, is_written: bool = True) -> Peer:
    def read(path: Path) -> Array:
        cells = cv2.imread(path, cv2.IMREAD_UNCHANGED)
        return cells[..., ::-1] if cells.ndim == 3 else cells

    return Peer(name, suffix, "OpenCV", read, cv2.imwrite, is_written)


def _pillow(name: str, suffix: str, **options: object) -> Peer:
    def read(path: Path) -> Array:
        with Image.open(path) as picture:
            return np.asarray(picture)

    def write(path: Path, cells: Array) -> None:
        Image.fromarray(cells).save(path, **options)

    return Peer(name, suffix, "Pillow", read, write)


def _tifffile(name: str, **options: object) -> Peer:
    return Peer(name, ".tif", "tifffile", tifffile.imread, partial(tifffile.imwrite, **options))


def _rasterio(name: str, suffix: str, driver: str, **options: object) -> Peer:
    def read(path: Path) -> Array:
        with rasterio.open(path) as file:
            return file.read(1)

    def write(path: Path, cells: Array) -> None:
        layout = {"count": 1, "dtype": cells.dtype, **ON_A_MAP, **options}
        with rasterio.open(path, "w", driver, *cells.shape[::-1], **layout) as file:
            file.write(cells, 1)

    return Peer(name, suffix, "rasterio", read, write, is_written=driver != "HFA")


def _nibabel(name: str, suffix: str, kind: type = nibabel.Nifti1Image) -> Peer:
    def read(path: Path) -> Array:
        return np.asarray(nibabel.load(path, mmap=False).dataobj)

    def write(path: Path, cells: Array) -> None:
        nibabel.save(kind(cells, np.eye(4)), path)

    return Peer(name, suffix, "nibabel", read, write)


def _h5py(name: str, **options: object) -> Peer:
    def read(path: Path) -> Array:
        with h5py.File(path) as file:
            return file["cells"][...]

    def write(path: Path, cells: Array) -> None:
        with h5py.File(path, "w") as file:
            file.create_dataset("cells", data=cells, **options)

    return Peer(name, ".h5", "h5py", read, write)


def _netcdf(name: str, **options: object) -> Peer:
    def read(path: Path) -> Array:
        with xarray.open_dataarray(path) as cells:
            return cells.to_numpy()

    def write(path: Path, cells: Array) -> None:
        xarray.DataArray(cells, dims=("z", "y", "x"), name="cells").to_netcdf(path, **options)

    return Peer(name, ".nc", "xarray", read, write)


def _slices(name: str, **options: object) -> Peer:
    def read(folder: Path) -> Array:
        return np.stack([tifffile.imread(file) for file in sorted(folder.iterdir())])

    def write(folder: Path, cells: Array) -> None:
        folder.mkdir()
        for z, plane in enumerate(cells):
            tifffile.imwrite(folder / f"{z:04}.tif", plane, **options)

    return Peer(name, "", "tifffile", read, write, is_written=False)


def _read_itk(path: Path | tuple[str, ...]) -> Array:
    return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))


def _write_itk(path: Path, cells: Array) -> None:
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(cells), path)


def _read_dicom(folder: Path) -> Array:
    return _read_itk(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))


def _write_dicom(folder: Path, cells: Array) -> None:
    folder.mkdir()
    writer = SimpleITK.ImageFileWriter()
    writer.KeepOriginalImageUIDOn()
    for z, plane in enumerate(cells):
        image = SimpleITK.GetImageFromArray(plane)
        tags = {"0008|0060": "CT", "0020|000d": "1.2.3", "0020|000e": "1.2.3.4"}
        tags |= {"0020|0013": str(z), "0020|0032": f"0\\0\\{z}", "0020|0037": r"1\0\0\0\1\0"}
        for tag, text in tags.items():
            image.SetMetaData(tag, text)
        writer.SetFileName(folder / f"{z}.dcm")
        writer.Execute(image)


def _write_zarr(path: Path, cells: Array) -> None:
    zarr.create_array(path, data=cells, chunks=(64,) * 3, overwrite=True)


def _write_nrrd(path: Path, cells: Array) -> None:
    nrrd.write(str(path), cells, compression_level=1)


DEFLATE_MAP = _rasterio("Deflate GeoTIFF", ".tif", "GTiff", compress="deflate", tiled=True)
SLICES = _slices("a folder of TIFFs")
GZIP_HDF5 = _h5py("gzip HDF5", compression="gzip")
WEBP = _opencv("WebP", ".webp")  # which is lossless unless it is given a quality
PHOTO_PEERS = [
    _opencv("PNG", ".png"),
    _opencv("JPEG", ".jpg", is_written=False),
    _opencv("BMP", ".bmp"),
    _opencv("PPM", ".ppm"),
    WEBP,
]
MASK_PEERS = [
    _opencv("PNG", ".png"),
    _pillow("GIF", ".gif", optimize=False),
    _tifffile("LZW TIFF", compression="lzw"),
]
MAP_PEERS = [
    _rasterio("GeoTIFF", ".tif", "GTiff"),
    DEFLATE_MAP,
    _rasterio("Erdas Imagine", ".img", "HFA"),
]
TEXT_MAP_PEERS = [_rasterio("ESRI ASCII", ".asc", "AAIGrid")]
VOLUME_PEERS = [
    Peer("NPY", ".npy", "NumPy", np.load, np.save),
    _tifffile("TIFF"),
    _tifffile("Deflate TIFF", compression="zlib"),
    _tifffile("OME-TIFF", ome=True, metadata={"axes": "ZYX"}),
    SLICES,
    _slices("a folder of LZW TIFFs", compression="lzw"),
    _nibabel("NIfTI", ".nii"),
    _nibabel("gzip NIfTI", ".nii.gz"),
    _nibabel("MGZ", ".mgz", nibabel.MGHImage),
    Peer("gzip NRRD", ".nrrd", "pynrrd", lambda path: nrrd.read(str(path))[0], _write_nrrd),
    Peer("MetaImage", ".mha", "SimpleITK", _read_itk, _write_itk),
    Peer("MRC", ".mrc", "mrcfile", mrcfile.read, partial(mrcfile.write, overwrite=True)),
    Peer("a DICOM series", "", "SimpleITK", _read_dicom, _write_dicom, is_written=False),
    _h5py("HDF5"),
    GZIP_HDF5,
    _netcdf("gzip NetCDF", encoding={"cells": {"zlib": True}}),
    _netcdf("classic NetCDF", format="NETCDF3_64BIT"),
    Peer("Zarr", ".zarr", "zarr", lambda path: zarr.open_array(path)[...], _write_zarr),
]


def _scan(side: int) -> Array:
    """Two materials, with the noise of a detector."""
    noise = np.random.default_rng(0).integers(0, 16, (side,) * 3, np.int16)
    return workloads.foam(side) * np.int16(900) + noise


def _cells(path: Path) -> Array:
    return np.asarray(fp.open(path).values)


def _are_same(ours: Array, theirs: Array) -> bool:
    """Some libraries give the axes of a volume the other way round."""
    return np.array_equal(ours, theirs) or np.array_equal(ours, theirs.T)


def _both_ways(peer: Peer, what: str, cells: Array, folder: Path) -> Iterator[Row]:
    job = f"{what} as {peer.name}"
    (folder := folder / job).mkdir()
    source, ours, theirs = (folder / f"{name}{peer.suffix}" for name in ("in", "a", "b"))
    peer.write(source, cells)
    reads = partial(_cells, source), partial(peer.read, source)
    yield Row(f"open {job}", peer.library, *reads, check=_are_same)

    def check(*_: object) -> bool:
        return np.array_equal(peer.read(ours), peer.read(source))

    if peer.is_written:
        raster = fp.open(source)
        if source.is_dir():  # a store would be read again for each save
            raster = raster.with_values(cells)
        writes = partial(raster.save, ours), partial(peer.write, theirs, cells)
        yield Row(f"save {job}", peer.library, *writes, check=check)


def _formats(folder: Path) -> Iterator[Row]:
    photograph, terrain = workloads.photograph(), workloads.terrain()
    samples = [
        (PHOTO_PEERS, "a photograph of {}²", (128, 1024), lambda n: photograph[:n, :n].copy()),
        (MASK_PEERS, "a mask of {}²", (256, 2048), lambda n: workloads.blobs((n, n), 16) * 255),
        (MAP_PEERS, "a terrain of {}²", (256, 2048), lambda n: terrain[:n, :n].copy()),
        (TEXT_MAP_PEERS, "a terrain of {}²", (64, 512), lambda n: terrain[:n, :n].copy()),
        (VOLUME_PEERS, "a scan of {}³", (32, 160), _scan),
    ]
    for peers, what, sides, make in samples:
        for side in sides:
            cells = make(side)
            for peer in peers:
                yield from _both_ways(peer, what.format(side), cells, folder)


def _python(*words: object) -> Job:
    line = [sys.executable, *map(str, words)]
    return partial(subprocess.run, line, check=True, capture_output=True)


def _command(*words: object) -> Job:
    return _python("-m", "floodplane", *words)


def _whole_jobs(folder: Path) -> Iterator[Row]:
    """Commands from file to file, beside the scripts that do the same."""
    pores = np.tile(1 - workloads.foam(256), (1, 2, 2))
    picture, stack, dataset = (folder / name for name in ("picture.png", "slices", "pores.h5"))
    cv2.imwrite(picture, workloads.photograph()[:1200, :1800])
    SLICES.write(stack, pores[:200])
    GZIP_HDF5.write(dataset, pores[:200])
    fill = "fill --xy 900,100 --tolerance 40 --value red"
    for job, line, source, suffix, libraries, script in (
        ("`fill` from PNG to WebP", fill, picture, ".webp", "OpenCV", FILL_PICTURE),
        ("`label` on a folder of TIFFs", "label", stack, ".tif", "tifffile, cc3d", LABEL_SLICES),
        ("`label` on gzip HDF5", "label", dataset, ".h5", "h5py, cc3d", LABEL_DATASET),
    ):
        ours, theirs = folder / f"ours{suffix}", folder / f"theirs{suffix}"
        command = _command(*line.split(), source, "-o", ours)
        peer = _python("-c", START + script, source, theirs)
        yield Row(job, libraries, command, peer, check=partial(_have_same_cells, ours, theirs))


def _have_same_cells(ours: Path, theirs: Path, *_: object) -> bool:
    return np.array_equal(_cells(ours), _cells(theirs))


def _further_outputs(folder: Path) -> Iterator[Row]:
    """Whole commands with a preview or with outlines, beside the same without."""
    mask, terrain = folder / "mask.png", folder / "terrain.tif"
    cv2.imwrite(mask, workloads.blobs((2048, 2048), 16) * 255)
    DEFLATE_MAP.write(terrain, workloads.terrain())
    for name, source in ("label", mask), ("depressions", terrain):
        line = name, source, "-o", folder / "out.tif"
        previewed = _command(*line, "--preview", folder / "preview.png")
        yield Row(f"`{name} --preview` at 2048²", "without", previewed, _command(*line), False)
    if not (cover := workloads.data_file("landcover/nlcd.tif")):
        classes = sum(workloads.blobs((1200, 1200), size) for size in (2, 3, 5))
        DEFLATE_MAP.write(cover := folder / "cover.tif", classes)
    tables = (_command("label", cover, "--table", folder / name) for name in ("t.gpkg", "t.csv"))
    yield Row("`label --table` on land cover as .gpkg", "as .csv", *tables, peer=False)


def rows(folder: Path) -> Iterator[Row]:
    yield from _formats(folder)
    yield from _whole_jobs(folder)
    yield from _further_outputs(folder)
