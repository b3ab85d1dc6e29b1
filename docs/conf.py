"""Sphinx's settings for the site. From the project's root: sphinx-build -W -c docs . build/site

The root is the source folder, so that the links between the README and the other pages are the
same here as on GitHub.
"""

import importlib
import inspect
import pkgutil
import shutil
import textwrap
from pathlib import Path

import click
import xarray as xr
from sphinx.util import logging

import floodplane
import floodplane.xarray
from floodplane import _cli

# The sidebar: under each heading, the pages by their paths and their short titles.
NAVIGATION = {
    "Start": {
        "docs/install": "Installing",
        "docs/concepts": "Concepts",
        "docs/recipes": "Gallery",
    },
    "Your field": {
        "docs/paint": "Pictures",
        "docs/scans": "Scans and micrographs",
        "docs/maps": "Maps and climate",
        "docs/boards": "Puzzles",
        "docs/game": "Minesweeper",
    },
    "Operations": {
        "docs/floods": "Flood fill and holes",
        "docs/pieces": "Connected components",
        "docs/levels": "Sinks and reconstruction",
        "docs/basins": "Watershed",
        "docs/distances": "Distances and paths",
    },
    "Using it": {
        "docs/api": "Arrays in Python",
        "docs/files": "Files in Python",
        "docs/cli": "Command line",
        "docs/chunked": "Larger than memory",
        "docs/other-libraries": "xarray, PyTorch and others",
        "docs/coming-from": "Coming from another library",
    },
    "Files": {
        "docs/meaning": "How files are read",
        "docs/formats": "File formats",
        "docs/text-grids": "Text grids",
    },
    "Reference": {
        "docs/reference/floodplane": "Functions and classes",
        "docs/reference/commands": "Commands",
        "docs/reference/paint": "floodplane.paint",
        "docs/reference/boards": "floodplane.boards",
        "docs/reference/mines": "floodplane.mines",
        "docs/reference/compat": "floodplane.compat",
        "docs/reference/xarray": "floodplane.xarray",
    },
    "About": {
        "docs/performance": "Performance",
        "docs/architecture": "Architecture",
        "CONTRIBUTING": "Contributing",
        "CHANGELOG": "Changelog",
    },
}

project = html_title = "floodplane"
release = floodplane.__version__
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**"]
exclude_patterns = [".*", "build"]
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]

myst_heading_anchors = 4
smartquotes = False  # they would turn the two hyphens of a flag into a dash
default_role = "py:obj"

autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give the types, in place of each overload
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["reference/static"]
html_css_files = ["site.css"]
html_search_scorer = str(Path(__file__).parent / "reference/ranking.js")
html_copy_source = html_show_copyright = False


def navigation():
    for heading, pages in NAVIGATION.items():
        entries = "\n".join(f"{title} <{page}>" for page, title in pages.items())
        yield f"```{{toctree}}\n:hidden:\n:caption: {heading}\n\n{entries}\n```"


def commands():
    group = click.Context(_cli.floodplane, info_name="floodplane", terminal_width=78)
    for subject, names in _cli.COMMANDS.items():
        yield f"{subject}\n{'-' * len(subject)}"
        for name in names.split():
            command = _cli.floodplane.get_command(group, name)
            text = command.get_help(click.Context(command, group, name))
            yield f"floodplane {name}\n{'~' * len(f'floodplane {name}')}"
            yield f".. code-block:: text\n\n{textwrap.indent(text, '   ')}"


def accessor():
    yield inspect.getdoc(xr.DataArray.floodplane)
    for name in dir(xr.DataArray.floodplane):
        if not name.startswith("_"):
            function = getattr(floodplane, name)
            _, *arguments = inspect.signature(function).parameters.values()
            positional = (each for each in arguments if each.kind != each.KEYWORD_ONLY)
            shown = [str(each.replace(annotation=each.empty)) for each in positional]
            yield f".. py:method:: DataArray.floodplane.{name}({', '.join([*shown, '**options'])})"
            yield f"   {inspect.getdoc(function).splitlines()[0]} See `floodplane.{name}`."


# The paragraphs that are made for the end of a page.
ENDINGS = {
    "README": navigation,
    "docs/reference/commands": commands,
    "docs/reference/xarray": accessor,
}


def add_ending(app, page, source):
    if page in ENDINGS:
        source[0] = "\n\n".join([source[0], *ENDINGS[page]()])


def hide_constructor(app, kind, name, value, options, signature, returned):
    """Users get these from a function, and never make them."""
    is_made_for_users = value in (floodplane.Raster, floodplane.Region, floodplane.Table)
    return ("", None) if kind == "class" and is_made_for_users else None


def check_reference(app, environment):
    """Warn of each public name that the reference lacks."""
    found = [each.name for each in pkgutil.walk_packages(floodplane.__path__, "floodplane.")]
    for module in ["floodplane", *(name for name in found if "._" not in name)]:
        for name in importlib.import_module(module).__all__:
            if f"{module}.{name}" not in environment.domains["py"].objects:
                logging.getLogger(__name__).warning(f"the reference lacks {module}.{name}")


def add_home_page(app, error):
    if error is None and app.builder.name == "html":
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", add_ending)
    app.connect("autodoc-process-signature", hide_constructor, priority=100)
    app.connect("env-check-consistency", check_reference)
    app.connect("build-finished", add_home_page)
