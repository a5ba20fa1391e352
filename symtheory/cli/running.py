"""What surrounds every command: its groups of options, and its exit status."""

import dataclasses
import errno
import inspect
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from enum import IntEnum
from pathlib import Path
from typing import Any, get_type_hints

import typer

from symtheory.cli.folder import Folder
from symtheory.cli.options import Output


class Status(IntEnum):
    """The exit statuses. Those past 128 are the shell's, for the signal of that number less 128."""

    DONE = 0
    DISAGREES = 1
    BAD_INPUT = 2
    CLUSTER_LOST = 3
    CRASHED = 4
    INTERRUPTED = 130
    PIPE_CLOSED = 141
    TERMINATED = 143


def as_command(function: Callable[..., Status | None]) -> Callable[..., None]:
    """Wrap a function for Typer. A parameter whose type is a dataclass stands for one option for each field.

    A parameter `folder` gets the `Folder` of this run, which takes every other path among the options for an input.
    """
    hints = get_type_hints(function)
    groups = {name: kind for name, kind in hints.items() if dataclasses.is_dataclass(kind)}

    def command(**values: Any) -> None:
        with _exit_status(), ExitStack() as stack:
            if "folder" in hints:
                values["folder"] = stack.enter_context(_folder(function.__name__, values))
            for name, group in groups.items():
                fields = {field.name: values.pop(field.name) for field in dataclasses.fields(group)}
                values[name] = group(**fields)  # type: ignore[operator]
            status = function(**values)
            sys.stdout.flush()
        raise typer.Exit(status or Status.DONE)

    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if name in groups:
            parameters += inspect.signature(groups[name], eval_str=True).parameters.values()  # type: ignore[arg-type]
        elif name != "folder":
            parameters.append(parameter)
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__name__, command.__doc__ = function.__name__, function.__doc__
    return command


def _folder(command: str, options: dict[str, Any]) -> Folder:
    output = Output(**{name: options[name] for name in ("out", "figures", "maths") if name in options})
    values = [value for name, value in options.items() if name != "out"]
    values += [item for value in values if isinstance(value, list | tuple) for item in value]
    return Folder(output, command, [value for value in values if isinstance(value, Path)])


@contextmanager
def _exit_status() -> Iterator[None]:
    """Map failures to exit statuses. Python and Typer would exit with 1, which a script takes for "disagrees"."""
    from symtheory.montecarlo.stops import ExecutorLost, Terminated, stop_on_sigterm

    gets_signals = threading.current_thread() is threading.main_thread()
    try:
        with stop_on_sigterm() if gets_signals else nullcontext():
            yield
    except (ValueError, MemoryError) as error:
        print(f"error: {str(error) or 'there is not enough memory for this input.'}", file=sys.stderr)
        raise typer.Exit(Status.BAD_INPUT) from None
    except ExecutorLost as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(Status.CLUSTER_LOST) from None
    except Terminated:
        raise typer.Exit(Status.TERMINATED) from None
    except KeyboardInterrupt:
        raise typer.Exit(Status.INTERRUPTED) from None
    except Exception as error:
        is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
        # On Windows, writing to a closed pipe can be an invalid argument.
        if isinstance(error, BrokenPipeError) or (is_invalid and sys.platform == "win32"):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits
            raise typer.Exit(Status.PIPE_CLOSED) from None
        traceback.print_exc()
        print("error: symtheory failed unexpectedly; please report the lines above.", file=sys.stderr)
        raise typer.Exit(Status.CRASHED) from None
