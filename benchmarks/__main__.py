"""Measure on Linux, and write the tables of figures/benchmarks.md. Run nothing else meanwhile."""

import argparse
import platform
import re
from importlib import import_module, metadata
from pathlib import Path

from symtheory._core.checks import available_cores
from symtheory.files.io import replacing

PAGE = Path(__file__).parents[1] / "figures/benchmarks.md"
MARK = "<!-- measured -->"
HEADER = ["| Work | symtheory | Peer | symtheory is |", "| --- | --- | --- | --- |"]

# The first row that starts with each text moves to the top of the page, under a title that needs no heading.
HEADLINES = {
    "build Q and project, grid(28, 28)": "Build the projection for the shifts of 28 x 28 images, and apply it",
    "character table, S12": "The character table of S12",
    "polynomials to degree 10, S30": "Count the equivariant polynomials of S30 up to degree 10",
    "order, orbits and dimension, random tree": "The automorphisms of a random tree of 100,000 nodes",
    "`direct`, N = 16, n = 64, 2 cores": "One simulated trial with 16 nodes and 64 samples",
    "`symtheory verify`": "The command `symtheory verify`",
    "fit and predict 150 x 2,025, grid": "Fit and predict 150 images of 45 x 45 under their shifts",
    "fit and predict 200 images": "Fit and predict 200 images of 256 x 256 under their shifts",
    "select between two groups": "Select between two groups, tied and relaxed, on 20,000 rows of 200 nodes",
    "`symtheory select`": "The same by `symtheory select`, from CSV files to the figure",
    "select among four clusterings and none, 200 samples of 1,": "Select among five groups, on 200 rows of 1,000 nodes",
    "the tied RBF fit, D6": "An invariant RBF fit to 1,000 rows, under a group of order 12",
}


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
    lines = [f"## {heading}", "", *HEADER]
    print(f"\n{name}: {heading}")
    for row in module.rows():
        print(row, flush=True)
        # Refusals, and comparisons with our own slower methods, matter only to developers.
        if not row.work.startswith("refuse") and not row.peer.startswith("itself"):
            lines.append(row.markdown())
    return "\n".join(lines)


def write(name: str, table: str) -> None:
    """Replace one table. One page has one machine, so on another the other tables go."""
    before, results, after = PAGE.read_text(encoding="utf-8").split(MARK)
    found = re.findall(r"<!-- (\w+) -->\n(.*?)\n*(?=<!-- |\Z)", results, re.DOTALL)
    tables = dict(found) if machine() in results else {}
    top = {line.split(" | ")[0][2:]: line for line in tables.get("top", "").splitlines()}
    lines = table.splitlines()
    for start, title in HEADLINES.items():
        if line := next((line for line in lines if line.startswith(f"| {start}")), None):
            lines.remove(line)
            top[title] = f"| {title} | {line.split(' | ', 1)[1]}"
    tables[name] = "\n".join(lines)
    tables["top"] = "\n".join([*HEADER, *(top[title] for title in HEADLINES.values() if title in top)])
    parts = [machine()] + [f"<!-- {key} -->\n{tables[key]}" for key in ("top", *sections()) if key in tables]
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
