"""tifffile's letters for axes, and the roles that they stand for.

C is stains that lie on pages of their own, and S a pixel's samples. I is a series of pages or of
images, and Q an axis that the file does not name.
"""

from floodplane._io.formats.tiff.stacks import Stack
from floodplane._raster.records import Axes

_ROLES = {"X": "x", "Y": "y", "Z": "z", "T": "t", "C": "b", "S": "c"}
_SERIES = {"I": "page", "C": "band", "A": "angle", "P": "phase", "R": "tile", "H": "lifetime"}
_SERIES |= {"E": "lambda", "L": "exposure", "V": "event", "M": "mosaic", "J": "column", "K": "row"}


def letters_in(stack: Stack) -> str:
    first, letters = stack.pages[0], stack.axes.upper()
    if "S" in letters and stack.shape[letters.find("S")] != first.samplesperpixel:
        letters = letters.replace("S", "C")  # a description's word for what is stored as pages
    if letters.endswith("YXC") and first.photometric == 2 and first.axes == "YXS":
        letters = letters[:-1] + "S"
    if stack.kind == "imagej":
        return letters.replace("I", "Q" if "Z" in letters else "Z")
    is_document = first.subfiletype & 2 or 297 in first.tags  # which is PageNumber
    if stack.kind == "ome" or (is_document and "I" in letters):
        return letters
    return "I" + letters[1:] if is_document and letters[0] == "Q" else letters.replace("I", "Q")


def axes_of(letters: str, samples_are_bands: bool, kind: str) -> Axes:
    roles = ""
    for letter in letters:
        role = "b" if letter == "S" and samples_are_bands else _ROLES.get(letter, "?")
        # With no Y and X the letters are somebody else's, as in HWC.
        is_series = kind == "ome" or (letter in _SERIES and {"X", "Y"} <= set(letters))
        if (role == "?" and is_series) or (letter == "C" and "S" in letters):
            role = "s"
        roles += role if role in "s?" or role not in roles else "?"
    each = zip(letters, roles, Axes(roles).dims, strict=True)
    names = (_SERIES.get(letter, "other") if role == "s" else name for letter, role, name in each)
    return Axes(roles, tuple(names) if "s" in roles else ())


def letters_for(axes: Axes, former: str) -> str:
    """`former` are those of the TIFF that the cells were made from, if they were."""
    by_role = {role: letter for letter, role in _ROLES.items()} | {"?": "Q", "s": "I"}
    by_name = {name: letter for letter, name in _SERIES.items()} | {"other": "Q"}
    each = zip(axes.roles, axes.dims, strict=True)
    letters = "".join(by_name.get(n, "I") if r == "s" and former else by_role[r] for r, n in each)
    if len(former) == len(letters) and letters == former.replace("C", "Q"):
        return former  # its stains were taken for an axis like any other
    return letters[:-1] + "S" if axes.roles.endswith("b") and len(letters) > 2 else letters
