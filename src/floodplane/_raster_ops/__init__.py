"""Each array function for a Raster: it settles what the arguments mean, and calls that in `_ops`.

The functions that are given to `Raster.each` and `Raster.map` see one block at a time, so the same
code serves a file in memory and one that streams.
"""
