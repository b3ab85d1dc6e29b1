"""The examples in the docstrings, the README and the docs do what they say."""

import doctest
import importlib.util
import os
import pkgutil
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

import floodplane
from floodplane._cli import COMMANDS

ROOT = Path(__file__).resolve().parent.parent
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def blocks(page, languages):
    pattern = rf"(?<!<!-- not run -->\n)^```({languages})\n(.*?)^```"
    return re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def test_docstrings(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)  # some of them save files
    found = pkgutil.walk_packages(floodplane.__path__, "floodplane.")
    names = [module.name for module in found if not module.name.endswith(("__main__", "_avx2"))]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 20
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python|pycon")], ids=lambda page: page.name
)
def test_python_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, code in blocks(page, "python|pycon"):
        large = re.search(r"^(?:import|from) (torch|napari)", code, re.MULTILINE)
        if large and not importlib.util.find_spec(large[1]):
            continue  # too large to ask of every test install
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        test = doctest.DocTestParser().get_doctest(code, names, page.name, page.name, 0)
        assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
        names = test.globs


def test_commands_on_the_shipped_examples(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    text = "".join(code for page in PAGES for _, code in blocks(page, "sh|console"))
    commands = re.findall(r"floodplane \S+ examples/.*", text)
    assert commands
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    for command in commands:
        subprocess.run(
            command, shell=True, check=True, cwd=tmp_path, env=os.environ | {"PATH": path}
        )


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_every_function_and_command_is_listed():
    functions = {name for name in floodplane.__all__ if name.islower()} - {"open"}
    listed = re.findall(r"\| `(\w+)\(", (ROOT / "docs" / "api.md").read_text("utf-8"))
    assert set(listed) == functions
    page = (ROOT / "docs" / "cli.md").read_text("utf-8")
    for command in " ".join(COMMANDS.values()).split():
        assert re.search(rf"^\| .*`{command}[ `]", page, re.MULTILINE), command
