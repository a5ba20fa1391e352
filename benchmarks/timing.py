"""Clocks, and the rows of the report."""

import json
import math
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import dedent

_CHILD = """
import json, re, resource, signal, time
if {cap}:
    resource.setrlimit(resource.RLIMIT_AS, ({cap}, {cap}))
{setup}
_times = []
signal.setitimer(signal.ITIMER_REAL, {limit})  # the setup does not count
for _ in range({repeats}):
    _start = time.perf_counter()
    exec({work!r})
    _times.append(time.perf_counter() - _start)
_peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())
print(json.dumps([min(_times), int(_peak[1]) / 1024]))
"""


class Stopped(float):
    """The time of work that was stopped at `limit` seconds. It counts as infinite."""

    limit: float


def stopped(limit: float) -> Stopped:
    infinite = Stopped(math.inf)
    infinite.limit = limit
    return infinite


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The least wall time: other load on the machine can only add to it."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def side_by_side(*works: Callable[[], object], repeats: int = 5) -> list[float]:
    """The contestants take turns, so that a slow spell of the machine meets them all."""
    rounds = [[seconds(work, 1) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def in_new_process(
    setup: str,
    work: str,
    *,
    python: str = sys.executable,
    limit: float = 60,
    cap: int | None = None,
    repeats: int = 1,
) -> tuple[float, float]:
    """Seconds for `work` (infinite past the limit), and the peak megabytes. `cap` limits the address space."""
    script = _CHILD.format(cap=cap, setup=dedent(setup), work=dedent(work), repeats=repeats, limit=limit)
    done = subprocess.run([python, "-"], input=script, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode == -signal.SIGALRM:
        return stopped(limit), math.nan
    done.check_returncode()
    took, peak = json.loads(done.stdout.splitlines()[-1])
    return took, peak


def _at_least(time: float) -> float:
    return getattr(time, "limit", 60) if time == math.inf else time


def duration(time: float) -> str:
    if time == math.inf:
        return f"stopped at {_at_least(time):g} s"
    if time >= 0.9995:  # it would round to 1,000 ms
        return f"{time:.3g} s"
    return f"{time * 1e3:.3g} ms" if time >= 0.9995e-3 else f"{time * 1e6:.3g} µs"


@dataclass(frozen=True)
class Row:
    """The `target` shows on the console, and not in the docs."""

    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""

    def markdown(self) -> str:
        return f"| {self.work} | {self.ours} | {self.peer} | {self.ratio} |"

    def __str__(self) -> str:
        return f"{self.markdown()} {self.target}".rstrip()


def _outcome(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else 'MISSED'}"


def _compared(work: str, ours: float, peer: str, theirs: float, target: str) -> Row:
    speed_up = _at_least(theirs) / _at_least(ours)
    factor = max(speed_up, 1 / speed_up)
    ratio = f"{factor:,.{1 if factor < 100 else 0}f}x {'faster' if speed_up > 1 else 'slower'}"
    if ours == theirs == math.inf:
        ratio = ""
    elif math.inf in (ours, theirs):
        ratio = f"over {ratio}"
    elif factor < 1.05:
        ratio = "the same"
    return Row(work, duration(ours), f"{peer}: {duration(theirs)}", ratio, target)


def faster(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Row:
    """`target` is the least speed-up wanted."""
    outcome = _outcome(f"{target:g}x", _at_least(theirs) >= target * ours) if target else ""
    return _compared(work, ours, peer, theirs, outcome)


def within(work: str, ours: float, peer: str, theirs: float, target: float) -> Row:
    """`target` is the most time allowed, as a multiple of the peer's."""
    outcome = _outcome(f"within {target:g}x", ours <= target * _at_least(theirs))
    return _compared(work, ours, peer, theirs, outcome)


def under(work: str, ours: float, target: float) -> Row:
    return Row(work, duration(ours), target=_outcome(f"under {duration(target)}", ours < target))


def fits(work: str, megabytes: float, target: float) -> Row:
    return Row(work, f"{megabytes:,.0f} MB", target=_outcome(f"under {target:,.0f} MB", megabytes < target))


def refusal(title: str, setup: str, call: str) -> Row:
    """How soon the one-line `call` raises a ValueError, with 2 GB of address space. `st` is imported."""
    work = f"try: {call}\nexcept ValueError: pass\nelse: raise SystemExit('no refusal')"
    took, _ = in_new_process(f"import symtheory as st\n{dedent(setup)}", work, cap=2**31)
    return under(f"refuse {title}, under a 2 GB cap", took, 2)
