"""What programs may rely on, and which way the package's own imports point."""

import ast
import importlib
import inspect
import pkgutil
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import click

import floodplane
from floodplane import _cli

PINNED = Path(__file__).with_name("public_interface.txt")

# A module may import from its own part, and from the parts in the rows above it.
LAYERS = [
    "_core _core_avx2 _types",
    "_engine _color _symbols",
    "_dask _io _paint",
    "_run",
    "_ops",
    "floodplane _boards _compat",
    "boards mines paint compat xarray",
    "_cli",
    "__main__",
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


def has_only_gained_keywords(old, new):
    """Whether a signature is an older one, but for further keywords that have defaults."""
    before, after = (re.split(r", (?=[\w*])", line.removesuffix(")")) for line in (old, new))
    gained = [each for each in after if each not in before]
    return [each for each in after if each in before] == before and all(
        "=" in each and "*" in after[: after.index(each)] for each in gained
    )


def test_the_public_interface_is_as_pinned():
    present = {*python_interface(), *command_interface()}
    pinned = set(PINNED.read_text("utf-8").splitlines())
    grown = {old for old in pinned for new in present - {old} if has_only_gained_keywords(old, new)}
    assert pinned - present - grown == set(), "this breaks programs that use these"
    assert present - pinned == set(), f"new and public: add it to {PINNED.name}, or make it private"


def imports():
    """For each module of the package, the full names of all that it imports from the package."""
    root = Path(floodplane.__file__).parent
    found = {}
    for path in root.rglob("*.py"):
        parts = path.relative_to(root.parent).with_suffix("").parts
        names = found[".".join(parts).removesuffix(".__init__")] = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                names |= {f"{base}.{alias.name}" for alias in node.names}
        names -= {name for name in names if name.split(".")[0] != "floodplane"}
    return found


def test_imports_point_one_way():
    level = {name: number for number, names in enumerate(LAYERS) for name in names.split()}

    def part_of(name):
        part = f"{name}.".split(".")[1]
        return part if part in level or part.startswith("_") else "floodplane"

    pairs = {(part_of(own), part_of(name)) for own, names in imports().items() for name in names}
    assert {
        (own, other) for own, other in pairs if level[other] >= level[own] and own != other
    } == set()


def test_there_is_no_import_cycle():
    graph = imports()
    modules = {
        own: {name if name in graph else name.rpartition(".")[0] for name in names} - {own}
        for own, names in graph.items()
    }
    modules["floodplane._engine"] -= {"floodplane"}  # it takes only the compiled core from there
    assert len(list(TopologicalSorter(modules).static_order())) == len(graph)


def test_no_module_imports_the_underscored_names_of_another():
    names = {name for names in imports().values() for name in names}
    assert [name for name in names if "._" in name.removeprefix("floodplane.")] == []


def test_operations_do_not_know_how_they_are_run():
    used = {name for own, names in imports().items() if "._ops." in own for name in names}
    assert [name for name in used if "._dask" in name or "._engine.memory" in name] == []
