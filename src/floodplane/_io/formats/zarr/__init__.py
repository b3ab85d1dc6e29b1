"""Zarr v2 and v3 folders, whole or a block at a time. A new store keeps the old one's layout."""

from floodplane._io.formats.zarr.reading import Store, describe, read
from floodplane._io.formats.zarr.replacing import check_apart, check_writable, replacing
from floodplane._io.formats.zarr.writing import Target, creating, write

__all__ = [
    "Store",
    "Target",
    "check_apart",
    "check_writable",
    "creating",
    "describe",
    "read",
    "replacing",
    "write",
]
