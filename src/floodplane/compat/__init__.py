"""Drop-in replacements with the signatures, defaults and results of other libraries' functions.

The modules are `cv2`, `fill_voids`, `scipy` and `skimage`. None imports the library that it
stands in for.
"""

from floodplane.compat import cv2, fill_voids, scipy, skimage

__all__ = ["cv2", "fill_voids", "scipy", "skimage"]
