"""The start of the command's own process, before NumPy is loaded."""

import gc
import importlib
import os
import sys


def main() -> int:
    # No command multiplies large matrices, and OpenBLAS would start a busy thread for each CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, so the collector is kept away from them for good.
    gc.disable()
    from floodplane import _cli

    importlib.import_module("floodplane._cli.command")  # which nearly every command needs
    gc.freeze()
    gc.enable()
    return _cli.main()


if __name__ == "__main__":
    sys.exit(main())
