"""Write the synthetic inputs of the docs' worked examples into a folder.

Usage: python docs/scripts/recipes.py FOLDER
"""

import contextlib
import json
import re
import shlex
import sys
from pathlib import Path

import nibabel
import numpy as np
import rasterio
import SimpleITK
import tifffile
import xarray
from PIL import Image
from scipy import ndimage

DOCS = Path(__file__).resolve().parents[1]
PAGES = [DOCS / name for name in ("scans.md", "maps.md", "boards.md")]
SIDE = 300


def smooth_noise(shape, scale, seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), scale)
    return noise / noise.std()


def make_coast():
    """Land that rises from a sea of nodata, with a polder behind a dike and a survey gap."""
    y, x = np.mgrid[:SIDE, :SIDE]
    inland = x - 60 + 20 * np.sin(y / 35)
    height = inland / 40 + 0.4 * smooth_noise(x.shape, 8, seed=1)
    height -= 2.8 * np.exp(-(((y - 70 - 15 * np.sin(x / 25)) / 12) ** 2))
    ring = np.hypot(y - 215, x - 140)
    height[ring < 40] = -0.5
    height[abs(ring - 40) < 3] = 4
    height[inland < 0] = -9999
    height[120:132, 200:225] = -9999
    save_map("coast.tif", height)


def make_valley():
    """Hills with pits, a quarry, and a survey gap in a hollow."""
    y, x = np.mgrid[:SIDE, :SIDE]
    height = 200 - y / 9 + abs(x - 150 - 40 * np.sin(y / 45)) / 5
    height += 4 * smooth_noise(x.shape, 14, seed=5) + 0.7 * smooth_noise(x.shape, 4, seed=6)
    height -= 10 * np.exp(-((np.hypot(y - 165, x - 130) / 30) ** 2))
    height -= 30 * np.clip(2 - np.hypot(y - 70, x - 60) / 12, 0, 1)
    height[162:168, 126:134] = -9999
    save_map("valley.tif", height)


def make_district():
    """Minutes to cross a metre, on foot or by road. A lake and a river cannot be crossed."""
    y, x = np.mgrid[:SIDE, :SIDE]
    speeds = (4 + smooth_noise(x.shape, 12, seed=21)).clip(1.5)  # in km/h
    speeds[abs(x - 170 - 25 * np.sin(y / 40)) < 2.5] = np.nan
    speeds[np.hypot((y - 235) / 28, (x - 75) / 42) < 1] = np.nan
    speeds[abs(y - 90 - 20 * np.sin(x / 60)) < 1] = 40
    speeds[(abs(x - 245 + y / 8) < 1) & (y > 70)] = 25
    minutes = np.nan_to_num(60 / (1000 * speeds), nan=-9999)
    save_map("minutes.tif", minutes, "EPSG:4326", (0.002, 0, 36, 0, -0.002, 8))
    places = [36.06, 7.8], [36.14, 7.62], [36.53, 7.47]
    points = [{"type": "Point", "coordinates": place} for place in places]
    features = [{"type": "Feature", "properties": {}, "geometry": point} for point in points]
    clinics = {"type": "FeatureCollection", "features": features}
    Path("clinics.geojson").write_text(json.dumps(clinics))


def make_river():
    """A valley that falls to the south, with side valleys between its hills."""
    y, x = np.mgrid[:SIDE, :SIDE]
    across = abs(x - 150 - 25 * np.sin(y / 50))
    height = 300 - y / 6 + 45 * np.sin(np.minimum(across / 65, 2.6))
    height += 5 * smooth_noise(x.shape, 13, seed=23) * np.minimum(across / 40, 1)
    save_map("river.tif", height)


def make_cover():
    """Four classes of land cover, speckled as a classifier leaves them."""
    shape = (SIDE, SIDE)
    scores = [smooth_noise(shape, 18, n) + 0.45 * smooth_noise(shape, 1, n + 4) for n in range(4)]
    save_map("cover.tif", np.argmax(scores, axis=0), dtype="int16")


def save_map(
    name, cells, system="EPSG:32631", transform=(10, 0, 540000, 0, -10, 5750000), dtype="float32"
):
    place = {"crs": system, "transform": rasterio.Affine(*transform)}
    with rasterio.open(
        name, "w", "GTiff", SIDE, SIDE, 1, dtype=dtype, nodata=-9999, **place
    ) as file:
        file.write(cells.astype(dtype), 1)


def make_brain():
    """A folded ellipsoid with two dark ventricles."""
    x, y, z = np.mgrid[-50:50, -50:50, -30:31]
    radius = np.sqrt((x / 35) ** 2 + (y / 44) ** 2 + (z / 26) ** 2)
    radius += 0.025 * smooth_noise(x.shape, 2, seed=2)
    scan = np.select([radius < 0.78, radius < 1], [200.0, 140.0])
    scan[((abs(x) - 5 - y**2 / 70) / 3.5) ** 2 + (y / 19) ** 2 + (z / 8) ** 2 < 1] = 40
    scan = ndimage.gaussian_filter(scan, 0.7).round().astype("int16")
    nibabel.save(nibabel.Nifti1Image(scan, np.diag([2, 2, 2, 1])), "t1.nii.gz")


def make_cells():
    """Round labels, some with a hole and some cut by the edge."""
    rng = np.random.default_rng(3)
    y, x = np.mgrid[:SIDE, :SIDE]
    labels = np.zeros(x.shape, "uint16")
    centres = np.mgrid[8:SIDE:57, 8:SIDE:57].reshape(2, -1).T + rng.integers(-9, 10, (36, 2))
    for label, (row, column) in enumerate(centres, 1):
        labels[np.hypot(y - row, x - column) < rng.integers(17, 27)] = label
        if label % 3:
            labels[np.hypot(y - row - 3, x - column + 2) < rng.integers(3, 9)] = 0
    tifffile.imwrite("cells.tif", labels)


def make_prediction():
    """Two organs as a model might give them: with stray islands and pinholes."""
    y, x = np.mgrid[:SIDE, :SIDE]
    wobble = 3 * smooth_noise(x.shape, 6, seed=7)
    labels = np.zeros(x.shape, "uint8")
    labels[np.hypot((y - 130) / 1.2, x - 70) + wobble < 85] = 1
    labels[np.hypot(y - 200, x - 225) + wobble < 50] = 2
    labels[smooth_noise(x.shape, 3, seed=8) > 2.4] = 0
    for label in (1, 2):
        labels[smooth_noise(x.shape, 4, seed=8 + label) > 2.6] = label
    tifffile.imwrite("predicted.tif", labels)


def make_nuclei():
    """Bright discs, many of which touch, and a stain that only some of them have."""
    rng = np.random.default_rng(11)
    y, x = np.mgrid[:SIDE, :SIDE]
    dna, stain = np.zeros((2, SIDE, SIDE))
    for corner in np.mgrid[40:SIDE:74, 28:SIDE:74].reshape(2, -1).T:
        for step in ([0, 0], [-9, 21], [16, 14])[: rng.integers(1, 4)]:
            row, column = corner + step + rng.integers(-1, 2, 2)
            disc = np.hypot(y - row, x - column) < rng.uniform(12, 14)
            dna[disc], stain[disc] = 180, rng.choice([30, 30, 200])
    for name, image in ("dna.tif", dna), ("stain.tif", stain):
        image = ndimage.gaussian_filter(image, 1) + 12 + 3 * smooth_noise(x.shape, 1, seed=12)
        image[::23, ::19] = 12  # pinholes
        calibration = {"resolution": (2, 2), "metadata": {"unit": "um"}}
        tifffile.imwrite(name, image.clip(0).astype("uint8"), imagej=True, **calibration)


def make_particles():
    """Beads of many sizes, among fibres, clumps and dust."""
    rng = np.random.default_rng(17)
    y, x = np.mgrid[:SIDE, :SIDE]
    solid = np.zeros(x.shape, bool)
    for centre in np.mgrid[8:SIDE:48, 8:SIDE:48].reshape(2, -1).T:
        row, column = centre + rng.integers(-4, 5, 2)
        angle, kind = rng.uniform(0, np.pi), rng.choice(["bead", "bead", "bead", "fibre", "clump"])
        along = (y - row) * np.cos(angle) + (x - column) * np.sin(angle)
        across = (y - row) * np.sin(angle) - (x - column) * np.cos(angle)
        if kind == "bead":
            solid |= np.hypot(along, across) < rng.uniform(7, 15)
        elif kind == "fibre":
            solid |= (abs(along) < 19) & (abs(across - along**2 / 90) < 3)
        else:
            solid |= np.hypot(abs(along) - 8, across) < 9
        solid |= np.hypot(y - row - 24, x - column - 24) < rng.uniform(0, 4)
    image = ndimage.gaussian_filter(170.0 * solid, 1) + 20 + 4 * smooth_noise(x.shape, 1, seed=18)
    calibration = {"resolution": (2, 2), "metadata": {"unit": "um"}}
    tifffile.imwrite("particles.tif", image.astype("uint8"), imagej=True, **calibration)


def make_spots():
    """Spots on a background that varies by more than their own brightness."""
    rng = np.random.default_rng(19)
    y, x = np.mgrid[:SIDE, :SIDE]
    image = 20 + 130 * np.exp(-((np.hypot(y - 120, x - 190) / 120) ** 2))
    for centre in np.mgrid[25:SIDE:50, 25:SIDE:50].reshape(2, -1).T:
        row, column = centre + rng.integers(-15, 16, 2)
        image += rng.uniform(50, 90) * np.exp(-((np.hypot(y - row, x - column) / 7) ** 2))
    image += 2 * smooth_noise(x.shape, 1, seed=20)
    tifffile.imwrite("spots.tif", image.astype("uint8"))


def make_pores():
    solid = smooth_noise((100, 100, 100), 3, seed=13) > -0.2
    tifffile.imwrite("rock.tif", 255 * solid.astype("uint8"))


def make_maze():
    """Rooms that are joined by a walk which backs up from dead ends."""
    rng, cells, trail = np.random.default_rng(14), np.zeros((25, 25), "uint8"), [(1, 1)]
    while trail:
        y, x = trail[-1]
        cells[y, x] = 255
        rooms = [(y + dy, x + dx) for dy, dx in ((0, 2), (2, 0), (0, -2), (-2, 0))]
        if fresh := [at for at in rooms if min(at) > 0 and max(at) < 25 and not cells[at]]:
            trail.append(fresh[rng.integers(len(fresh))])
            cells[(y + trail[-1][0]) // 2, (x + trail[-1][1]) // 2] = 255
        else:
            trail.pop()
    Image.fromarray(cells.repeat(12, 0).repeat(12, 1)).save("maze.png")


def make_chest():
    """A body in air, with two lungs that have vessels in them, and a bubble of gas."""
    z, y, x = np.mgrid[-20:20, -50:50, -50:50]
    scan = np.where(np.hypot(x / 46, y / 34) < 1, 40, -1000)
    for side in (-1, 1):
        lung = ((x - 21 * side) / (15 + side)) ** 2 + (y / 22) ** 2 + (z / 18) ** 2 < 1
        scan[lung & (smooth_noise(x.shape, (6, 1, 1), seed=15) < 1.8)] = -850
    scan[x**2 + (y - 24) ** 2 + z**2 < 16] = -950
    Path("ct").mkdir(exist_ok=True)
    writer = SimpleITK.ImageFileWriter()
    writer.KeepOriginalImageUIDOn()
    for index, plane in enumerate(scan.astype("int16")):
        image = SimpleITK.GetImageFromArray(plane)
        image.SetSpacing((3.5, 3.5))
        tags = {"0008|0060": "CT", "0020|000e": "2.25.1", "0020|0032": rf"0\0\{7 * index}"}
        for tag, text in (tags | {"0020|0037": r"1\0\0\0\1\0"}).items():
            image.SetMetaData(tag, text)
        writer.SetFileName(f"ct/{index}.dcm")
        writer.Execute(image)


def make_anomaly():
    """Three days of the globe. One warm patch lies across the end of the longitudes."""
    days = np.arange("2024-07-01", "2024-07-04", dtype="datetime64[D]").astype("datetime64[ns]")
    coords = {"time": days, "lat": np.arange(-89.0, 90, 2), "lon": np.arange(1.0, 360, 2)}
    day, lat, lon = np.meshgrid(range(3), coords["lat"], coords["lon"], indexing="ij")
    across = np.hypot(lat - 60, ((lon + 180 - 4 * day) % 360 - 180) / 2) < 8 + day
    tropical = np.hypot(lat, (lon - 220) / 3) < 9 - 5 * day
    warmth = 3 * (across | tropical) + 0.1 * smooth_noise(day.shape, 1, seed=16)
    xarray.DataArray(warmth.astype("float32"), coords, name="anomaly").to_netcdf("anomaly.nc")


def make_inputs():
    make_coast()
    make_valley()
    make_district()
    make_river()
    make_cover()
    make_brain()
    make_cells()
    make_prediction()
    make_nuclei()
    make_particles()
    make_spots()
    make_pores()
    make_maze()
    make_chest()
    make_anomaly()


def transcript():
    """List each command of the worked examples, with the output that is shown under it."""
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    found = re.findall(r"^\$ floodplane (.*)\n((?:[^$`].*\n)*)", text, re.MULTILINE)
    return [(shlex.split(command), output) for command, output in found]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(exist_ok=True)
    with contextlib.chdir(sys.argv[1]):
        make_inputs()
