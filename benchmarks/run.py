"""Run the benchmarks and write their tables and charts into the docs and the README.

    python benchmarks/run.py [PART ...]

Run it on a machine that is doing nothing else.
"""

import argparse
import importlib
import os
import platform
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

import headlines

DOCS = Path(__file__).resolve().parent.parent / "docs"
README = DOCS.parent / "README.md"

PACKAGES = """numpy opencv-python-headless scipy scikit-image connected-components-3d fill_voids
fastmorph diplib SimpleITK topotoolbox bioimage-cpp dijkstra3d rasterio dask dask-image zarr
nibabel niimath edt pyastar2d"""


def machine() -> str:
    from floodplane._engine import core

    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    build = "AVX2" if core.__name__.endswith("avx2") else "portable"
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES.split())
    return (
        f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}, the {build} core.\n{versions}."
    )


# The page, the module and the function of each part. Only its own process imports the module.
PARTS = {
    "machine": ("performance", "run", "machine"),
    "file-to-file": ("performance", "file_to_file", "speed"),
    "wide": ("performance", "wide._report", "tables"),
    "sizes": ("performance", "sizes", "ladder", DOCS / "images" / "sizes.png"),
    "speed": ("performance", "grids", "speed", DOCS / "images" / "speed.png"),
    "volumes": ("performance", "grids", "volumes"),
    "jobs": ("performance", "jobs", "other_jobs"),
    "pieces": ("performance", "pieces", "speed"),
    "tables": ("performance", "pieces", "tables"),
    "shapes": ("performance", "shapes", "speed"),
    "contacts": ("performance", "shapes", "contacts"),
    "shape-growth": ("performance", "shapes", "growth"),
    "sieve": ("performance", "pieces", "sieve"),
    "levels": ("performance", "levels", "speed"),
    "basins": ("performance", "basins", "speed"),
    "distances": ("performance", "distances", "speed"),
    "costs": ("performance", "jobs", "own_costs"),
    "memory": ("performance", "memory", "peak_memory"),
    "growth": ("performance", "grids", "growth"),
    "paint": ("performance", "paint", "speed"),
    "chunked": ("performance", "chunked", "speed"),
    "files": ("performance", "commands", "large_files"),
    "volume-summaries": ("chunked", "chunked", "summaries"),
    "map-summaries": ("chunked", "levels", "summaries"),
}


def measure(module: str, function: str, *arguments: object) -> str:
    return str(getattr(importlib.import_module(module), function)(*arguments))


def write_part(page: Path, name: str, text: str) -> None:
    before, start, rest = page.read_text("utf-8").partition(f"<!-- {name} -->\n")
    _, end, after = rest.partition(f"<!-- /{name} -->")
    if not end:
        sys.exit(f"{page} has no <!-- {name} --> and <!-- /{name} --> to write between")
    page.write_text(f"{before}{start}\n{text}\n\n{end}{after}", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--print-only", action="store_true", help="leave the pages as they are")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(sorted(unknown))}")
    for name in arguments.parts or PARTS:
        page, *call = PARTS[name]
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            text = fresh.submit(measure, *call).result()
        print(f"\n{text}", flush=True)
        if not arguments.print_only:
            write_part(DOCS / f"{page}.md", name, text)
            write_part(README, "headline", headlines.functions())
            write_part(README, "headline-commands", headlines.commands())


if __name__ == "__main__":
    main()
