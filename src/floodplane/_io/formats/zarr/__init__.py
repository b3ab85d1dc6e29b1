"""Zarr v2 and v3 folders: plain arrays, xarray's groups and OME-Zarr images."""

from floodplane._io.formats.zarr.groups import announcing, check_place, may_lie_in
from floodplane._io.formats.zarr.reading import read
from floodplane._io.formats.zarr.writing import Target, creating, write

__all__ = ["Target", "announcing", "check_place", "creating", "may_lie_in", "read", "write"]
