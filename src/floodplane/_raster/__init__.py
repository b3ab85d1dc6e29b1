"""Cells with their meaning. Nothing here knows a format or a flag.

A format or a DataArray declares four records: `Axes`, `Coding`, `Place` and `Look`. Missing cells,
real numbers, sizes and the default axes are worked out from those, here and nowhere else.
"""
