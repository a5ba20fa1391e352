"""Measure on Linux, and write the tables of docs/benchmarks.md. Run nothing else meanwhile."""

import argparse
import platform
import re
from importlib import import_module, metadata
from pathlib import Path

from symtheory._core.checks import available_cores
from symtheory.files.io import replacing

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
MARK = "<!-- measured -->"


def sections() -> list[str]:
    """Every module here that defines `rows`. Its docstring is its heading."""
    modules = sorted(Path(__file__).parent.glob("*.py"))
    names = [path.stem for path in modules if "\ndef rows(" in path.read_text(encoding="utf-8")]
    return sorted(names, key=lambda name: name == "growth")


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{available_cores()} cores of {processor[1] if processor else platform.machine()}"
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("numpy", "scipy", "igraph"))
    return f"Measured on {cores}, with Python {platform.python_version()}, {versions}."


def measured(name: str) -> str:
    module = import_module(f"benchmarks.{name}")
    heading = module.__doc__.splitlines()[0].rstrip(".")
    lines = [f"### {heading}", "", "| Work | symtheory | Peer | symtheory is |", "| --- | --- | --- | --- |"]
    print(f"\n{name}: {heading}")
    for row in module.rows():
        print(row, flush=True)
        lines.append(row.markdown())
    return "\n".join(lines)


def write(name: str, table: str) -> None:
    """Replace one table. One page has one machine, so on another the other tables go."""
    before, results, after = PAGE.read_text(encoding="utf-8").split(MARK)
    found = re.findall(r"<!-- (\w+) -->\n(.*?)\n*(?=<!-- |\Z)", results, re.DOTALL)
    tables = (dict(found) if machine() in results else {}) | {name: table}
    parts = [machine()] + [f"<!-- {key} -->\n{tables[key]}" for key in sections() if key in tables]
    with replacing(PAGE) as scratch:
        scratch.write_text(MARK.join([before, "\n" + "\n\n".join(parts) + "\n", after]), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(sections())}; by default all")
    parser.add_argument("--write", action="store_true", help="rewrite the tables of the named sections too")
    options = parser.parse_args()
    if set(options.sections) - set(sections()):
        parser.error(f"choose from {', '.join(sections())}")
    if options.sections and options.write and machine() not in PAGE.read_text(encoding="utf-8"):
        parser.error("the page's tables are from another machine or other versions; run all the sections")
    for name in options.sections or sections():
        table = measured(name)
        if options.write or not options.sections:
            write(name, table)


if __name__ == "__main__":
    main()
