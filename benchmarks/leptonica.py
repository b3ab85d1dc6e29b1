"""Leptonica's hole filling, which works on its own packed bits."""

import ctypes
import ctypes.util

import numpy as np
from workloads import Array

LIBRARY = ctypes.util.find_library("leptonica") or ctypes.util.find_library("lept")


class Page:
    """A mask, packed once and outside any timing."""

    def __init__(self, mask: Array) -> None:
        self._library = library = ctypes.CDLL(LIBRARY)
        library.pixCreate.restype = library.pixHolesByFilling.restype = ctypes.c_void_p
        library.pixGetData.restype = ctypes.POINTER(ctypes.c_uint32)
        self._height, self._width = mask.shape
        self._pix = ctypes.c_void_p(library.pixCreate(self._width, self._height, 1))
        padded = np.pad(mask, [(0, 0), (0, -self._width % 32)])
        self._words(self._pix)[:] = np.packbits(padded, axis=1).view(">u4")

    def _words(self, pix: ctypes.c_void_p) -> Array:
        shape = self._height, -(-self._width // 32)
        return np.ctypeslib.as_array(self._library.pixGetData(pix), shape)

    def holes(self, unpacked: bool = False) -> Array | None:
        pix, found = ctypes.c_void_p(self._library.pixHolesByFilling(self._pix, 4)), None
        if unpacked:
            octets = self._words(pix).astype(">u4").view(np.uint8)
            found = np.unpackbits(octets, axis=1, count=self._width)
        self._library.pixDestroy(ctypes.byref(pix))
        return found
