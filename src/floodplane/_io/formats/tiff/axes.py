"""tifffile's letters for axes, and the roles that they stand for.

C is stains that lie on pages of their own, and S a pixel's samples. I is a series of pages or of
images, and Q an axis that the file does not name. N is ours, for numbered pages that may be a
document or a volume.
"""

from tifffile import FILETYPE, PHOTOMETRIC

from floodplane._io.formats.tiff.stacks import Stack
from floodplane._io.formats.tiff.tags import PAGE_NUMBER
from floodplane._raster.records import Axes

_ROLES = {"X": "x", "Y": "y", "Z": "z", "T": "t", "C": "b", "S": "c"}
_SERIES = {"I": "page", "C": "band", "A": "angle", "P": "phase", "R": "tile", "H": "lifetime"}
_SERIES |= {"E": "lambda", "L": "exposure", "V": "event", "M": "mosaic", "J": "column", "K": "row"}


def letters_in(stack: Stack) -> str:
    """Return a letter for each of a stack's axes."""
    first, letters = stack.first, stack.axes.upper()
    if "S" in letters and stack.shape[letters.find("S")] != first.samplesperpixel:
        letters = letters.replace("S", "C")  # a description's word for what is stored as pages
    if letters.endswith("YXC") and first.photometric == PHOTOMETRIC.RGB and first.axes == "YXS":
        letters = letters[:-1] + "S"
    if stack.kind == "imagej":
        return letters.replace("I", "Q" if "Z" in letters else "Z")
    if stack.kind == "ome":
        return letters
    is_numbered = first.subfiletype & FILETYPE.PAGE or PAGE_NUMBER in first.tags
    if not is_numbered or letters[0] not in "IQ" or len(stack.pages) == 1:
        return letters.replace("I", "Q")
    if first.software == "InsightToolkit":  # which numbers the slices of a volume
        return "Z" + letters[1:]
    is_described = stack.kind == "shaped" and letters[0] == "I"
    return ("I" if is_described or first.bitspersample == 1 else "N") + letters[1:]


def axes_of(letters: str, samples_are_bands: bool, kind: str) -> Axes:
    """Give each letter its role. Numbered pages are named, so that the user is asked of them."""
    roles = ""
    for letter in letters:
        role = "b" if letter == "S" and samples_are_bands else _ROLES.get(letter, "?")
        # With no Y and X the letters are somebody else's, as in HWC.
        is_series = kind == "ome" or (letter in _SERIES and {"X", "Y"} <= set(letters))
        if (role == "?" and is_series) or (letter == "C" and "S" in letters):
            role = "s"
        roles += role if role in "s?" or role not in roles else "?"
    if "s" not in roles and "N" not in letters:
        return Axes(roles)
    each = zip(letters, roles, Axes(roles).dims, strict=True)
    names = [_SERIES.get(letter, "other") if role == "s" else name for letter, role, name in each]
    if letters.startswith("N"):
        names[0] = "page"
    return Axes(roles, tuple(names))


def letters_for(axes: Axes, former: str) -> str:
    """Return the letters for some axes. `former` are those of the TIFF that they came from."""
    by_role = {role: letter for letter, role in _ROLES.items()} | {"?": "Q", "s": "I"}
    by_name = {name: letter for letter, name in _SERIES.items()} | {"other": "Q"}
    each = zip(axes.roles, axes.dims, strict=True)
    letters = "".join(by_name.get(n, "I") if r == "s" and former else by_role[r] for r, n in each)
    if len(former) == len(letters) and letters == former.replace("C", "Q"):
        return former  # its stains were taken for an axis like any other
    if (axes.roles[0], axes.dims[0]) == ("?", "page"):
        letters = "N" + letters[1:]
    return letters[:-1] + "S" if axes.roles.endswith("b") and len(letters) > 2 else letters
