"""What programs may rely on, and which way the package's own imports point."""

import ast
import importlib
import inspect
import pkgutil
import re
from importlib.util import resolve_name
from pathlib import Path

import click

import floodplane
from floodplane import _cli

PINNED = Path(__file__).with_name("public_interface.txt")

LAYERS = [
    "_core _core_avx2 _types _engine",
    "_numbers _grid _cells _seeds _rules",
    "_planes _region",
    "_flood _holes _depressions",
    "floodplane",
    "_symbols _board _minefield boards mines paint compat _chunked",
    "_formats",
    "_cli __main__",
]


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in parameters])


def python_interface():
    found = [module.name for module in pkgutil.walk_packages(floodplane.__path__, "floodplane.")]
    for name in ["floodplane", *(name for name in found if "._" not in name)]:
        module = importlib.import_module(name)
        for public in sorted(getattr(module, "__all__", ())):
            value, path = getattr(module, public, None), f"{name}.{public}"
            if value is None or inspect.ismodule(value):
                continue
            if not callable(value):
                yield f"{path} = {value!r}"
            elif inspect.isclass(value) and issubclass(value, Exception):
                yield f"{path}: a {value.__base__.__name__}"
            else:
                yield f"{path}{signature(value)}"
                for member, item in inspect.getmembers(value) if inspect.isclass(value) else ():
                    if not member.startswith("_"):
                        yield f"{path}.{member}{signature(item) if callable(item) else ''}"


def command_interface():
    (group,) = (value for value in vars(_cli).values() if isinstance(value, click.Group))
    context = click.Context(group)
    for name in sorted(group.list_commands(context)):
        for parameter in group.get_command(context, name).params:
            is_option = isinstance(parameter, click.Option)
            words = ["floodplane", name, "/".join(parameter.opts) if is_option else "FILE"]
            if is_option and not parameter.is_flag:
                words += ["|".join(getattr(parameter.type, "choices", ())) or "VALUE"]
            if isinstance(parameter.default, int | float | str) and parameter.default is not False:
                words += [f"default={parameter.default}"]
            words += ["required"] * parameter.required + ["repeatable"] * parameter.multiple
            yield " ".join(words)


def test_the_public_interface_is_as_pinned():
    present = {*python_interface(), *command_interface()}
    pinned = set(PINNED.read_text("utf-8").splitlines())
    assert pinned - present == set(), "this breaks programs that use these"
    assert present - pinned == set(), f"new and public: add it to {PINNED.name}, or make it private"


def imports_of(path, package):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    level = {name: number for number, names in enumerate(LAYERS) for name in names.split()}
    root = Path(floodplane.__file__).parent
    upwards = set()
    for path in root.rglob("*.py"):
        parts = path.relative_to(root).with_suffix("").parts
        own = "floodplane" if parts == ("__init__",) else parts[0]
        for name in imports_of(path, ".".join(["floodplane", *parts[:-1]])):
            if match := re.match(r"floodplane\.(\w+)", name):
                other = match[1] if match[1] in level else "floodplane"
                if level[other] > level[own]:
                    upwards.add((own, other))
    assert upwards == {("_flood", "_chunked"), ("_holes", "_chunked")}
