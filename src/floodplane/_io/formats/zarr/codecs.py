"""Which of an array's codecs a result may keep."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from zarr.codecs import BloscCodec

from floodplane._errors import note

# Any other codec might not give back the very cells that it was given.
_FOR_ANY_BYTES = {
    *("blosc", "bz2", "gzip", "lz4", "lzma", "zlib", "zstd"),
    *("adler32", "crc32", "crc32c", "fletcher32", "jenkins_lookup3"),
}
_FOR_ONE_DTYPE = {"bytes", "transpose", "shuffle", "packbits", "pcodec"}


def is_pickled(array: Any) -> bool:
    return "pickle" in map(_name, (*array.filters, *array.compressors))


def for_same_values(array: Any) -> dict[str, Any]:
    options = {"filters": _exact(array.filters), "compressors": _exact(array.compressors) or None}
    if array.serializer and _exact([array.serializer]):
        options["serializer"] = array.serializer
    return options


def for_other_values(array: Any) -> dict[str, Any]:
    compressors = [
        # Given no size of a cell, it takes the new array's.
        BloscCodec(cname=codec.cname, clevel=codec.clevel, shuffle=codec.shuffle)
        if isinstance(codec, BloscCodec)
        else codec
        for codec in array.compressors
        if _name(codec) in _FOR_ANY_BYTES
    ]
    return {"filters": (), "compressors": compressors or ("auto" if array.compressors else None)}


def _exact(codecs: Iterable[Any]) -> list[Any]:
    kept = []
    for codec in codecs:
        if _name(codec) in _FOR_ANY_BYTES | _FOR_ONE_DTYPE or _is_whole_delta(codec):
            kept.append(codec)
        else:
            note(f"the codec {_name(codec)} is left out, since it might change cells")
    return kept


def _settings(codec: Any) -> dict[str, Any]:
    if hasattr(codec, "get_config"):
        return dict(codec.get_config())
    described = codec.to_dict()
    return {**described.get("configuration", {}), "id": described["name"]}


def _name(codec: Any) -> str:
    return str(_settings(codec)["id"]).removeprefix("numcodecs.")


def _is_whole_delta(codec: Any) -> bool:
    """Differences of integers wrap round, and so lose nothing unless they are made narrower."""
    if _name(codec) != "delta":
        return False
    settings = _settings(codec)
    dtype = np.dtype(settings["dtype"])
    return dtype.kind in "iu" and np.dtype(settings.get("astype") or dtype) == dtype
