"""The help, as it looks in a terminal of 80 columns."""

import shlex

import click
import pytest

from floodplane._cli import COMMANDS, floodplane

CONTEXT = click.Context(floodplane)
NAMES = floodplane.list_commands(CONTEXT)


@pytest.fixture(autouse=True)
def _terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def sections(text):
    """Return the first word of each line under each heading."""
    blocks = (block.splitlines() for block in text.split("\n\n"))
    return {
        heading.removesuffix(":"): [line.split()[0] for line in lines]
        for heading, *lines in blocks
        if heading[0].isalpha() and heading.endswith(":")
    }


def test_commands_are_grouped_by_subject_on_a_line_each(cli):
    listed = sections(cli("--help").out)
    del listed["Options"]
    assert listed == {subject: names.split() for subject, names in COMMANDS.items()}


def test_a_commands_own_flags_come_first(cli):
    listed = sections(cli("fill --help").out)
    assert [*listed][:3] == ["Options", "Where to start", "Which cells to enter"]
    assert listed["Options"][0] == "--value"
    assert "-h," in listed["Running"]


@pytest.mark.parametrize("name", NAMES)
def test_every_flag_is_shown_and_every_example_parses(cli, name):
    text, command = cli(name, "--help").out, floodplane.get_command(CONTEXT, name)
    options = [each for each in command.params if isinstance(each, click.Option)]
    assert {flag for each in options for flag in each.opts} <= {*text.replace(",", " ").split()}
    examples = [line for line in text.splitlines() if line.startswith("    floodplane")]
    assert len(examples) >= 2
    for line in examples:
        command.make_context(name, shlex.split(line)[2:])
