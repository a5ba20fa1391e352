"""Measure everything on Linux, and write the table for the docs. Run nothing else meanwhile."""

import argparse
import platform
import re
from importlib import metadata
from pathlib import Path

from benchmarks import algebra, applications, growth, sampling
from symtheory._core.checks import available_cores
from symtheory.files.io import replacing

SECTIONS = {"sampling": sampling, "algebra": algebra, "applications": applications, "growth": growth}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help=f"some of {', '.join(SECTIONS)}; then nothing is written")
wanted = parser.parse_args().sections
if set(wanted) - set(SECTIONS):
    parser.error(f"choose from {', '.join(SECTIONS)}")

processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
machine = f"{available_cores()} cores of {processor[1] if processor else platform.machine()}"
versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("numpy", "scipy", "igraph"))
lines = [f"Measured on {machine}, with Python {platform.python_version()}, {versions}."]
for name in wanted or SECTIONS:
    lines += [
        "",
        f"### {SECTIONS[name].__doc__.rstrip('.')}",
        "",
        "| Work | symtheory | Peer | Ratio | Target |",
        "| --- " * 5 + "|",
    ]
    for row in SECTIONS[name].rows():
        print(row, flush=True)
        lines.append(str(row))

if not wanted:
    page = Path(__file__).parents[1] / "docs/benchmarks.md"
    before, _, after = page.read_text(encoding="utf-8").split("<!-- measured -->")
    with replacing(page) as scratch:
        scratch.write_text(
            "<!-- measured -->".join([before, "\n" + "\n".join(lines) + "\n", after]), encoding="utf-8"
        )
