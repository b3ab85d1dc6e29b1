"""Running command lines in tests."""

import contextlib
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import click
import pytest

from floodplane._cli import floodplane, main


def make_link(name, target):
    """Make a symbolic link, or skip the test. Windows asks for a privilege, and Wine has none."""
    with contextlib.suppress(OSError):
        Path(name).symlink_to(Path(target))
    if not Path(name).is_symlink():
        pytest.skip("symbolic links cannot be made here")


@dataclass
class Run:
    status: int
    out: str
    err: str


class Cli:
    """Runs command lines in an empty folder. Strings are split at spaces; paths are not."""

    def __init__(self, capfd):
        self.capfd = capfd

    @staticmethod
    def words(args):
        return [word for a in args for word in (a.split() if isinstance(a, str) else [str(a)])]

    def run(self, *args):
        self.capfd.readouterr()
        status = main(self.words(args))
        # A grid keeps its line ends, and `write_text` gives it the system's.
        return Run(status, *(text.replace(os.linesep, "\n") for text in self.capfd.readouterr()))

    def __call__(self, *args):
        run = self.run(*args)
        assert run.status == 0, run.err
        return run

    def report(self, *args):
        return json.loads(self(*args, "--json").out)

    def cells(self, *args):
        return self.report(*args)["cells"]

    def refusal(self, *args):
        run = self.run(*args)
        assert (run.status, run.out, run.err.count("\n")) == (2, "", 1), run
        self._check_flags(self.words(args), run.err)
        return run.err

    @staticmethod
    def _check_flags(words, message):
        """A refusal may name only the flags that were given, and those that the command has."""
        context = click.Context(floodplane)
        if words and (command := floodplane.get_command(context, words[0])):
            params = command.get_params(context)
            known = {flag for each in params for flag in (*each.opts, *each.secondary_opts)}
            known |= {word.partition("=")[0] for word in words}
            assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", message)) <= known, message

    def process(self, *args, before="", **options):
        """In a new interpreter, after the statements in `before`."""
        code = f"import sys\n{before}\nfrom floodplane._cli import main\nsys.exit(main())"
        command = [sys.executable, "-c", code, *self.words(args)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        return Run(done.returncode, done.stdout, done.stderr)
