"""The folder that a command saves to. It changes from one whole run to the next, and never holds a mixture."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from symtheory._core.caching import cached_property
from symtheory.cli.options import Output
from symtheory.files.io import replacing, writing

RECORD = ".symtheory"
"""JSON that gives, for each file that we saved in a folder, the command whose run it belongs to and its SHA-256."""

_RESULTS = Path("symtheory-results")
_ADD_TO_A_RUN = ("plot", "predict")


class Folder:
    """A run's files. They are written to a hidden folder, and then replace the command's earlier run together.

    A file is ours only if the record lists it with its present content. No other is replaced or removed, and
    no input. Without `--out`, each run gets a new folder.
    """

    def __init__(self, output: Output, command: str, inputs: Iterable[Path]) -> None:
        if output.figures not in ("png", "svg", "pdf"):
            raise ValueError(f"--figures is {output.figures!r}; choose png, svg or pdf.")
        self._output, self._command = output, command
        self._inputs = [path for path in inputs if os.path.exists(path)]
        # The figures of several results may lie side by side.
        self._run = " ".join([command, *(path.stem for path in self._inputs if command == "plot")])
        self._names: list[str] = []
        self._has_result = self._is_saved = False
        parent = output.out or _RESULTS
        whole = parent.absolute()
        existing = next(path for path in (whole, *whole.parents) if os.path.exists(path))
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise ValueError(f"cannot write to {parent}; give another folder with --out.")
        # What is sure to be in the way is refused before the work starts.
        if output.out and (obstacle := self._obstacle([f"{command}.json", f"{command}.csv"], self._ours())):
            raise ValueError(f"{obstacle}; move it, or give another folder with --out.")

    def __enter__(self) -> Folder:
        return self

    def __exit__(self, *_: object) -> None:
        """Keep a result that is complete, even if a figure fails or the reader of the output leaves."""
        try:
            if self._has_result:
                self.save()
        finally:
            if self._names:
                shutil.rmtree(self._staging, ignore_errors=True)
                if not self._output.out:
                    with suppress(OSError):
                        self._path.rmdir()  # only if it is empty

    @cached_property
    def _path(self) -> Path:
        """The folder. A new one is made only for its first file, so that a refusal leaves no empty one behind."""
        return self._output.out or _new_folder(self._command)

    @cached_property
    def _staging(self) -> Path:
        with writing(self._path):
            self._path.mkdir(parents=True, exist_ok=True)
            staging = Path(tempfile.mkdtemp(prefix=f".symtheory-{self._command}-", dir=self._path))
            (staging / RECORD).touch()  # if this goes missing, so have the files beside it
        return staging

    def file(self, name: str) -> Path:
        """Return the place to write a file to, until the run is saved."""
        path = self._staging / name
        self._names.append(name)
        return path

    def result(self, result: Any, *, is_partial: bool = False) -> None:
        """Write the numbers under the command's name. Whatever must never be without them is written before."""
        if is_partial and (self._path / f"{self._command}.json").exists():  # it must not replace that run
            self._path = _new_folder(f"{self._command}-interrupted", self._path)
        for ending in ("csv", "json"):
            result.save(self.file(f"{self._command}.{ending}"))
        self._has_result = True

    def figure(self, stem: str, draw: Callable[[], Any]) -> None:
        from symtheory import plots

        with plots.maths(self._output.maths):
            drawn = draw()
            plots.save_figure(drawn, self.file(f"{stem}.{self._output.figures}"))

    def save(self) -> list[Path]:
        """Put the files in their place, and return their paths, the result's first."""
        if self._is_saved or not self._names:
            return []
        self._is_saved = True
        if not (self._staging / RECORD).exists():
            raise ValueError(f"another run has saved to {self._path} meanwhile; give each its own --out.")
        with writing(self._path):
            names = [name for name in dict.fromkeys(self._names) if (self._staging / name).exists()]
            names.sort(key=lambda name: (name != f"{self._command}.json", name != f"{self._command}.csv"))
            digests = {name: _digest(self._staging / name) for name in names}
            try:
                self._replace_run(digests)
            except KeyboardInterrupt:  # the earlier run may be gone already, so this one must not be lost too
                self._replace_run(digests)
                raise
        return [self._path / name for name in names]

    def _replace_run(self, digests: dict[str, str]) -> None:
        """Replace the earlier run. Its result goes first and the new one comes last, so a kill leaves no mixture."""
        path, ours = self._path, self._ours()
        read = [name for name in ours if self._is_input(name)]
        # Predictions and figures from a run that lies here belong to that run, and go when it goes.
        joins = bool(read) and self._command in _ADD_TO_A_RUN
        run = ours[read[0]][0] if joins else self._run
        changed = [name for name, digest in digests.items() if _digest(path / name) != digest]
        if obstacle := self._obstacle(changed, [name for name in ours if ours[name][0] in (run, self._run)]):
            elsewhere = _new_folder(self._command)
            for name in digests:
                shutil.move(self._staging / name, elsewhere / name)
            _write_record(elsewhere, {name: [self._run, digest] for name, digest in digests.items()})
            raise ValueError(f"{obstacle}, so this run was saved in {elsewhere}; {path} is as it was.")

        earlier = [] if joins else [name for name in ours if ours[name][0] == run]
        stale = [
            name for name in ours if name in changed or (name in earlier and name not in (*digests, *read))
        ]
        for name in sorted(stale, key=lambda name: name != f"{run}.json"):
            (path / name).unlink()
        kept = {name: entry for name, entry in ours.items() if name not in stale}
        _write_record(path, kept | {name: [run, digests[name]] for name in changed})
        for name in reversed(changed):
            (self._staging / name).replace(path / name)
        for left_by_a_kill in path.glob(f".symtheory-{self._command}-*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)

    def _ours(self) -> dict[str, list[str]]:
        try:
            record = json.loads((self._path / RECORD).read_text(encoding="utf-8"))
            names = [name for name in os.listdir(self._path) if name in record]
            return {name: record[name] for name in names if record[name][1] == _digest(self._path / name)}
        except (OSError, ValueError, TypeError, LookupError):
            return {}

    def _is_input(self, name: str) -> bool:
        return (self._path / name).exists() and any(map((self._path / name).samefile, self._inputs))

    def _obstacle(self, names: Iterable[str], replaceable: Collection[str]) -> str | None:
        for name in names:
            if self._is_input(name):
                return f"{self._path / name} is an input, and would be replaced"
            if os.path.lexists(self._path / name) and name not in replaceable:
                return f"{self._path / name} would be replaced, and is not on record as this command's own"
        return None


def _new_folder(name: str, parent: Path = _RESULTS) -> Path:
    for run in count(1):
        with suppress(FileExistsError):
            (path := parent / f"{name}-{run}").mkdir(parents=True)
            break
    return path


def _digest(path: Path) -> str:
    """Return the SHA-256 of a plain file, and "" for anything else."""
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_record(folder: Path, record: dict[str, list[str]]) -> None:
    with replacing(folder / RECORD) as scratch:
        scratch.write_text(json.dumps(record, indent=1), encoding="utf-8")
