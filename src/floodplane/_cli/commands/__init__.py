"""A file for each command. It calls an array function on a Raster, and words the result."""
