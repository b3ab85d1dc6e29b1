"""Keep libraries from loading others that they can do without, and that no command uses with them.

Each of these is imported only because it is installed, and takes longer than a small job does. To
the library that asks, it is then not installed. Any other may still import it.
"""

import inspect
import sys

# By the library that asks.
_SPARE = {
    "dask": {"scipy"},  # for sparse chunks and Fourier transforms
    "nibabel": {"pydicom"},  # to parse an extension, which is only copied
    "pyogrio": {"geopandas", "pandas", "pyarrow"},  # for data frames
}
_NAMES = set[str]().union(*_SPARE.values())


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name in _NAMES and name in _SPARE.get(_importer(), ()):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def hide() -> None:
    """Hide them for good, since the libraries remember what they found."""
    sys.meta_path.insert(0, _Finder)


def _importer() -> str:
    """Name the package whose code is importing a module."""
    frame = inspect.currentframe()
    while frame:
        module: str = frame.f_globals.get("__name__", "")
        if module != __name__ and not module.startswith("importlib"):
            return module.partition(".")[0]
        frame = frame.f_back
    return ""
