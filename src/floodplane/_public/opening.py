"""Opening a file as a Raster."""

import os
from typing import Literal

from floodplane._errors import Keyword
from floodplane._io.addresses import input_path, is_address
from floodplane._io.contract import MAX_BYTES, Reading
from floodplane._io.errors import FormatError, blaming
from floodplane._io.opening import read
from floodplane._io.vector_files import read_shapes
from floodplane._public.raster import Raster, unwrapped
from floodplane._raster import channels
from floodplane._raster.missing import with_nodata


def open(
    path: str | os.PathLike[str],
    *,
    nodata: float | Literal["none"] | None = None,
    channel: int | None = None,
    each_channel: bool = False,
    channel_axis: int | Literal["none"] | None = None,
    title_lines: int | None = None,
    encoding: str | None = None,
    match_case: bool | None = None,
    follow_links: bool = False,
    max_bytes: int = MAX_BYTES,
    like: Raster | None = None,
) -> Raster:
    """Read a picture, a scan, a map or any other grid from a file, as a `Raster`.

    The Raster keeps what the file says of its spacing, its position and its missing cells. A Zarr
    store, or a map of over 256 MiB, is lazy: it is read a block at a time when it is needed.

    Parameters
    ----------
    path : str or path
        A file, a folder, or the http or https address of a map or a Zarr store. Where it holds
        several arrays or layers, add the name of one, as in ``"all.nc/height"``.
    nodata : number or "none", optional
        The stored number that marks missing cells, in place of what the file declares.
    channel : int, optional
        Work on this channel alone. An edit is saved with the others as they were.
    each_channel : bool
        Work on each channel alone. They become the first axis.
    channel_axis : int or "none", optional
        The axis of colours or bands, if the file does not say. "none" means that it has none.
    title_lines, encoding, match_case
        For a text grid: the number of lines above it, its encoding, and whether small letters
        differ from capitals.
    follow_links : bool
        Let the file take its cells from outside its own folder, or from a network.
    max_bytes : int
        Refuse to load more bytes than this.
    like : Raster, optional
        For a vector file: the map to draw it on. The result is a mask.

    Returns
    -------
    Raster
        The file's cells. Its `~Raster.save` writes them, or a result, to another file.

    Examples
    --------
    >>> import floodplane as fp
    >>> scan = fp.open("scan.nii.gz")  # doctest: +SKIP
    >>> fp.remove_small(scan > 300, "0.5ml").save("bones.nii.gz")  # doctest: +SKIP
    """
    given = {"title_lines": title_lines, "encoding": encoding, "match_case": match_case}
    reading = Reading(max_bytes, "", follow_links, channel_axis != "none", given)
    with blaming(path := input_path(path)):
        if (
            like is not None
            and not is_address(path)
            and (drawn := read_shapes(path, unwrapped(like), reading))
        ):
            return Raster(drawn)
        raster = read(path, reading, channel_axis)
        if nodata is not None:
            raster = with_nodata(raster, nodata)
        if channel is not None and each_channel:
            raise FormatError(
                "give ", Keyword("channel"), " or ", Keyword("each_channel", True), ", not both"
            )
        if each_channel:
            raster = channels.each_channel(raster)
        elif channel is not None:
            raster = channels.one_channel(raster, channel)
        return Raster(raster)
