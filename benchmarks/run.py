"""Run the benchmarks and write their tables and chart into docs/performance.md.

    python benchmarks/run.py [PART ...]

Run it on a machine that is doing nothing else.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import grids
import jobs
import memory

HERE = Path(__file__).resolve().parent
DOCS = HERE.parent / "docs"

PACKAGES = """numpy opencv-python-headless scipy scikit-image connected-components-3d fill_voids
fastmorph diplib SimpleITK dask dask-image zarr"""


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


def output_of(script: str, *arguments: str) -> str:
    return subprocess.check_output([sys.executable, HERE / script, *arguments], text=True).strip()


PARTS: dict[str, Callable[[], str]] = {
    "machine": machine,
    "speed": partial(grids.speed, DOCS / "images" / "speed.png"),
    "jobs": jobs.other_jobs,
    "costs": jobs.own_costs,
    "memory": memory.peak_memory,
    "growth": grids.growth,
    "paint": partial(output_of, "paint.py"),
    "compat": partial(output_of, "compat.py"),
    "chunked": partial(
        output_of, "chunked.py", "--parts", "speed", "workaround", "graph", "memory"
    ),
}


def write_part(name: str, text: str) -> None:
    page = DOCS / "performance.md"
    before, start, rest = page.read_text("utf-8").partition(f"<!-- {name} -->\n")
    _, end, after = rest.partition(f"<!-- /{name} -->")
    if not end:
        sys.exit(f"{page} has no <!-- {name} --> and <!-- /{name} --> to write between")
    page.write_text(f"{before}{start}\n{text}\n\n{end}{after}", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--print-only", action="store_true", help="leave the page as it is")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(sorted(unknown))}")
    for name in arguments.parts or PARTS:
        text = PARTS[name]()
        print(f"\n{text}", flush=True)
        if not arguments.print_only:
            write_part(name, text)


if __name__ == "__main__":
    main()
