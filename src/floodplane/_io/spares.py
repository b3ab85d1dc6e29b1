"""The hidden folders in which files are drafted."""

import contextlib
import os
import shutil  # not on demand, since clearing up must work when memory has run out
import sys
from pathlib import Path

from floodplane import _interruptions as interruptions


def hidden_name() -> str:
    """Make a name that no other file has."""
    return f".floodplane-{os.urandom(6).hex()}"


def make_spare(folder: Path, clearing: contextlib.ExitStack, for_stream: bool = False) -> Path:
    """Make a hidden folder in another. `clearing` will remove it, with all that it then holds."""
    if not folder.exists():  # an image's first labels
        clearing.callback(_remove_if_empty, folder)
        folder.mkdir(exist_ok=True)
    spare = folder / hidden_name()
    clearing.callback(clear_away, spare)
    # On Windows a private folder's files stay private when they are moved out of it.
    spare.mkdir(0o777 if sys.platform == "win32" and not for_stream else 0o700)
    return spare


def clear_away(spare: Path) -> None:
    if _remove_if_empty(spare):
        return
    with interruptions.held():
        # A cluster's workers may still be writing. They stop once their path leads nowhere.
        abandoned = spare.with_suffix(".abandoned")
        with contextlib.suppress(OSError):
            spare.rename(abandoned)
        for folder in (abandoned, spare) * 2:  # a file may have been on its way
            shutil.rmtree(folder, ignore_errors=True)


def _remove_if_empty(folder: Path) -> bool:
    """Remove a folder unless it holds something, and tell whether it is gone."""
    try:
        folder.rmdir()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return True
