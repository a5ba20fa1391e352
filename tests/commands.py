"""Running the command line inside the test's process."""

import io
import json
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from unittest import mock

import pytest

from symtheory.cli import main
from symtheory.cli.folder import Folder


def run(*arguments, status=0, draws=False):
    """The message of a failure, the object of --json, or else the text. Figures take most of a small run."""
    out, err = io.StringIO(), io.StringIO()
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(out))
        stack.enter_context(redirect_stderr(err))
        if not draws:
            stack.enter_context(mock.patch.object(Folder, "figure"))
        stop = stack.enter_context(pytest.raises(SystemExit))
        main([str(argument) for argument in arguments])
    assert stop.value.code == status, err.getvalue()
    if status in (2, 4):
        return err.getvalue()
    return json.loads(out.getvalue(), parse_constant=pytest.fail) if "--json" in arguments else out.getvalue()


def row(found, group, **columns):
    """The one row of a JSON result with this group and these values."""
    wanted = {"group": group, **columns}
    (only,) = (row for row in found["rows"] if wanted.items() <= row.items())
    return only
