"""Open a map at an http:// or https:// address. GDAL fetches only the ranges that it needs."""

import errno
import re
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import quote, urlsplit

import rasterio  # type: ignore[import-untyped]

from floodplane._io import sidecars
from floodplane._io.contract import Reading, Unread
from floodplane._io.errors import FormatError
from floodplane._io.formats.gdal import datasets, links
from floodplane._io.formats.gdal.datasets import Dataset, Settings
from floodplane._io.formats.gdal.layout import layout_of
from floodplane._io.formats.gdal.reading import OWN_UNITS, described

_SIDECARS = (".aux.xml", ".prj", ".hdr", ".tab")
_AS_THEY_ARE = "".join(map(chr, range(33, 127)))  # all but spaces and letters outside ASCII


def read_address(address: str, reading: Reading) -> Unread:
    address = quote(address.partition("#")[0], _AS_THEY_ARE)
    name, path = f"/vsicurl/{address}", PurePosixPath(urlsplit(address).path)
    # What GDAL remembers of an address would outlive a change of the file there.
    settings = OWN_UNITS | {"CPL_VSIL_CURL_NON_CACHED": name}
    if reading.follow_links:
        settings |= links.FOLLOWING
    else:
        endings = [path.suffix or path.name, *_SIDECARS, *sidecars.world_suffixes(path.suffix)]
        # GDAL opens a mask or an overview as whatever it holds, which may name other servers.
        for ending in (".msk", ".ovr"):
            if not urlsplit(address).query and _is_tiff(name + ending):
                endings.append(ending)
        settings["CPL_VSIL_CURL_ALLOWED_EXTENSIONS"] = ",".join(endings)
    return datasets.run(partial(_read, name, reading, settings), settings)


def _is_tiff(name: str) -> bool:
    try:
        datasets.run(lambda: Dataset(name, "GTiff").close(), {"CPL_VSIL_CURL_NON_CACHED": name})
    except rasterio.RasterioIOError:
        return False
    return True


def _read(name: str, reading: Reading, settings: Settings) -> Unread:
    try:
        dataset = Dataset(name, None if reading.follow_links else links.CLOSED.split())
    except rasterio.RasterioIOError as error:
        raise _explained(str(error), reading) from error
    with dataset:
        if not reading.follow_links and dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
            raise reading.unfollowed("another file or a server")
        if not dataset.count:
            raise FormatError("it holds several grids; download it, and add the name of one")
        layout, options = layout_of(dataset), {"driver": dataset.driver}
        return described(dataset, name, options, settings, layout, ())


def _explained(words: str, reading: Reading) -> Exception:
    """Translate GDAL's complaint, whose words are all that tells the causes apart."""
    if found := re.search(r"HTTP response code: ([45]\d\d)", words):
        number = {
            "401": errno.EACCES,
            "403": errno.EACCES,
            "404": errno.ENOENT,
            "410": errno.ENOENT,
        }
        return OSError(number.get(found[1], errno.EIO), f"the server answers with {found[1]}")
    if "CURL error" in words:
        cause = words.partition("CURL error: ")[2]
        return ConnectionError(errno.ECONNREFUSED, f"the server cannot be reached ({cause})")
    if "Range downloading not supported" in words:
        return FormatError("its server sends only whole files; download it")
    if "not recognized" not in words:
        return FormatError(f"it cannot be read ({words})")
    return links.unrecognized("it is no map that GDAL can read there", reading)
