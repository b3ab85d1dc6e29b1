"""What an xarray DataArray says of its cells, which the plain functions cannot go by."""

from typing import Any

import numpy as np

from floodplane._engine.errors import warn

# The attributes that describe an array's numbers, by the CF conventions and rioxarray.
OF_MISSING = ("_FillValue", "missing_value", "nodata", "nodatavals")
OF_STATISTICS = ("actual_range", "STATISTICS_")
OF_QUANTITY = (
    *("scale_factor", "add_offset", "scales", "offsets", "_Unsigned", "dtype"),
    *("valid_range", "valid_min", "valid_max", "flag_values", "flag_masks", "flag_meanings"),
    *("units", "calendar", "standard_name", "long_name", "cell_methods"),
)

_ACCESSOR = "import floodplane.xarray and call the method of the array's .floodplane"


def is_labelled(value: object) -> bool:
    return hasattr(value, "dims") and hasattr(value, "encoding")


def missing_values(array: Any) -> list[float]:
    """Those that it declares. Once xarray has decoded them, they are NaN."""
    declared = (np.ravel(array.attrs.get(name, ())) for name in OF_MISSING)
    values = [item for items in declared if items.dtype.kind in "iuf" for item in items.tolist()]
    is_decoded = any(array.encoding.get(name) is not None for name in OF_MISSING)
    return values + [np.nan] * (is_decoded and array.dtype.kind == "f")


def warn_of_nodata(array: Any, handled: list[float]) -> None:
    for value in missing_values(array):
        is_ignored = value == value and value not in handled
        if is_ignored and (array.chunks or (array.values == value).any()):
            cause = f"the DataArray's missing value, {value}, is taken for an ordinary one"
            warn(UserWarning(f"{cause}; to have it count as nodata, {_ACCESSOR}"))


def warn_of_order(name: str, mask: Any, image: Any) -> None:
    order = tuple(dim for dim in image.dims if dim in mask.dims)
    if len(order) == len(mask.dims) and order != mask.dims:
        cause = f"{name} has dimensions {mask.dims} and the image {image.dims}"
        warn(UserWarning(f"{cause}, but axes go by position; to match them by name, {_ACCESSOR}"))
