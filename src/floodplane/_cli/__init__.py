"""The `floodplane` command: it finds a subcommand, and turns every failure into one message."""

import contextlib
import importlib
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence

import click

from floodplane._cli.messages import say, word_warning
from floodplane._io.errors import FileError

# Each is the object of its name, with _ for -, in the module of that name in `commands`.
COMMANDS = "capture reveal fill flood holes clear-border depressions background play"

EXAMPLES = """\b
Examples:
  floodplane capture board.txt
  floodplane fill drawing.png -o painted.png --xy 70,160 --value tomato
  floodplane holes scan.nii.gz -o mask.nii.gz --above 100
  floodplane flood dem.tif -o wet.tif --from nodata --high 1.5 --json

Run 'floodplane COMMAND --help' for a command's options."""


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = cmd_name.replace("-", "_")
        module = importlib.import_module(f"floodplane._cli.commands.{name}")
        command: click.Command = getattr(module, name)
        return command


@click.group(
    cls=_LazyGroup, epilog=EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="floodplane", message="floodplane %(version)s")
def floodplane() -> None:
    """Exact, fast flood fill for boards, pictures, volumes and maps."""


def main(args: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status.

    Commands report bad input by raising `FileError` or `click.ClickException`, and anything
    else worth knowing by a warning.
    """
    with warnings.catch_warnings(record=True) as caught, _stopping_cleanly():
        warnings.simplefilter("always", UserWarning)
        try:
            status = floodplane.main(args, "floodplane", standalone_mode=False)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
        except click.UsageError as error:
            see = f" (see '{error.ctx.command_path} --help')" if error.ctx else ""
            say(f"floodplane: {error.format_message().rstrip('.')}{see}")
        except click.ClickException as error:
            say(f"floodplane: {error.format_message()}")
        except FileError as error:
            say(f"floodplane: {error}")
        except click.Abort:
            say("floodplane: interrupted")
            return 128 + signal.SIGINT
        else:
            # Only now, so that a failure is the one message of its run.
            for line in dict.fromkeys(map(word_warning, caught)):
                say(line)
            return status or 0
    return 2


@contextlib.contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Unwind on `kill`, as on Ctrl-C, so that no temporary file is left behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
