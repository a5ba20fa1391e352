"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import sys

import typer

from symtheory._version import __version__
from symtheory.cli.commands import coarsen, curves, group, plot, predict, select, tradeoff, verify
from symtheory.cli.running import as_command

_COMMANDS = (
    select.select,
    predict.predict,
    curves.curves,
    tradeoff.tradeoff,
    verify.verify,
    plot.plot,
    group.group,
    coarsen.coarsen,
)

app = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
for _command in _COMMANDS:
    app.command()(as_command(_command))


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"symtheory {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    """Which symmetry should you impose on this graph, with this many samples, and what will you gain?"""


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with its `Status`."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # a console that lacks Θ must not lose the result
    app(arguments, prog_name="symtheory")
