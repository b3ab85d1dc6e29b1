"""The `floodplane` command: it finds a subcommand, and turns every failure into one message."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

import click

from floodplane._cli import process, spare_imports
from floodplane._cli.messages import Transcript, say
from floodplane._io import gdal_settings

# Each is the object of its name, with _ for -, in the module of that name in `commands`.
COMMANDS = {
    "Flood fill and holes": "fill flood holes background",
    "Connected components": "label remove-small keep-largest keep clear-border sieve contacts",
    "Sinks, reconstruction and watershed": "depressions levels reconstruct watershed extrema split",
    "Distances and paths": "distance-transform expand distance nearest path",
    "Puzzles and games": "capture reveal play",
}

EXAMPLES = """\b
Examples:
  floodplane fill drawing.png -o painted.png --xy 70,160 --value tomato
  floodplane holes scan.nii.gz -o mask.nii.gz --above 100
  floodplane label mask.tif -o labels.tif --table pieces.csv
  floodplane flood dem.tif -o wet.tif --from nodata --high 1.5 --json
  floodplane capture board.txt

Run 'floodplane COMMAND --help' for a command's options."""


def _load(command_name: str) -> click.Command:
    name = command_name.replace("-", "_")
    module = importlib.import_module(f"floodplane._cli.commands.{name}")
    command: click.Command = getattr(module, name)
    return command


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return " ".join(COMMANDS.values()).split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in self.list_commands(ctx) else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for subject, names in COMMANDS.items():
            with formatter.section(subject):
                formatter.write_dl(
                    [
                        (name.ljust(width), _load(name).get_short_help_str(limit=100))
                        for name in names.split()
                    ]
                )


@click.group(
    cls=_LazyGroup, epilog=EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="floodplane", message="floodplane %(version)s")
@click.pass_context
def floodplane(ctx: click.Context) -> None:
    """Exact, fast flood fill, connected components, watersheds and distances.

    The commands work on pictures, scans, micrographs, maps, arrays and text grids. In their help, a
    "cell" is one element of any of these, such as a pixel or a voxel.
    """
    if ctx.invoked_subcommand == "play":  # the game draws on the standard streams itself
        return
    ctx.with_resource(process.libraries_silenced())
    if ctx.obj:  # the process is the command's own, and ends with it
        process.hide_printing()
        spare_imports.hide()
        gdal_settings.set_for_command()


def main(args: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    # A file must not take the number of a closed standard stream, to which libraries still print.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    sys.stderr = sys.stderr or io.StringIO()
    try:
        with (
            Transcript(passing=click.exceptions.NoArgsIsHelpError) as said,
            process.stopping_cleanly(),
        ):
            status = floodplane.main(
                args,
                "floodplane",
                standalone_mode=False,
                windows_expand_args=False,
                obj=args is None,
            )
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except OSError as error:  # from printing the help; commands name the file themselves
        sys.stdout = None  # or Python would try again on leaving
        say(f"floodplane: standard output: {str(error.strerror).lower()}")
        return 2
    except click.Abort:
        say("floodplane: interrupted")
        return 128 + signal.SIGINT
    for line in said.lines:
        say(line)
    if args is None:
        gc.freeze()  # the process is ending, and a last collection is a tenth of a short run
    return 2 if said.failed else status or 0
