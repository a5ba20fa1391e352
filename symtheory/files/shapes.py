"""Tables of another shape, turned into a row for each time and a column for each node."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd

from symtheory.columns.names import folded, some, without_zero_fraction
from symtheory.files.sheets import Reading, Sheet
from symtheory.learning.series.dates import are_times
from symtheory.learning.series.suspects import is_counter

LONG = "a row for each time and"
_STRAY_ROWS = 2
_SHARED = 1.2  # the fewest nodes that a time has on average


def upright(sheet: Sheet, reading: Reading, *, is_series: bool) -> Sheet:
    """Return the sheet in the usual shape. Only a series is turned without `reading.node_column`."""
    clock, node = sheet.clock(reading.time, reading.date_format), sheet.find([reading.node_column])
    if not node and not is_series:
        return sheet
    if node[1:]:
        sheet, node = _joined(sheet, node), node[:1]
    names = node or [column for column in sheet.others(clock) if column in sheet.texts]
    data = sheet.find(reading.value_column) or sheet.others(clock, names, sheet.labels, sheet.index)
    if not clock and (times := _times_in_header(sheet, names, data, is_sure=bool(node))):
        return _from_wide(sheet, names, times, reading)
    if node and not clock:
        raise ValueError(f"{sheet.path} has no dates; name the column that holds its times with --time.")
    # One column of values beside names that recur is long too, even if no two rows have the same time.
    has_nodes = len(data) == len(names) == 1 and 1 < sheet.text(names[0]).nunique() < len(sheet.frame) / 2
    if clock and (node or has_nodes or len(_repeats(sheet, clock))):
        return _from_long(sheet, clock, names, data, reading)
    return sheet


def _joined(sheet: Sheet, columns: list[int]) -> Sheet:
    """Put the names in several columns together in the first, as in North_Borealia."""
    frame, header = sheet.frame.drop(columns=columns[1:]), list(sheet.header or [""] * (max(sheet.frame) + 1))
    frame[columns[0]] = ["_".join(filter(None, parts)) for parts in sheet.keys(columns).to_numpy()]
    header[columns[0]] = ",".join(sheet.titles(columns))
    return replace(sheet, frame=frame, header=header)


def _repeats(sheet: Sheet, columns: Sequence[int]) -> pd.DataFrame:
    """Return the rows that repeat an earlier one in these columns, and are not empty there."""
    keys = sheet.keys(columns)
    return keys[keys.duplicated() & (keys != "").any(axis=1)]


def _from_long(sheet: Sheet, clock: list[int], names: list[int], data: list[int], reading: Reading) -> Sheet:
    """Turn a table with a row for each time and node. Several columns of values become channels."""
    names = [column for column in names if reading.node_column or _repeats(sheet, [*clock, column]).empty]
    if len(names) != 1 or (len(data) != 1 and not reading.value_column):
        first = "".join(f", the first in line {line}" for line in _repeats(sheet, clock).index[:1])
        raise ValueError(
            f"{sheet.path} has repeated times{first}. If each row holds one node, choose --node-column and "
            f"--value-column from {some(sheet.titles(sheet.others(clock)), 8)}; if the time is split over columns, "
            "list them all with --time. Otherwise remove the repeats or, if a change of the clocks made them, take "
            f"the rows as they stand with --drop {sheet.listed(clock)}."
        )
    keys = sheet.keys([*clock, *names])
    values = pd.DataFrame(sheet.numbers(data, reading.missing), keys.index)
    keys = keys[(keys != "").any(axis=1) | values.notna().any(axis=1)]
    spellings: dict[str, str] = {}
    nodes = keys[names[0]].map(
        cache(lambda name: spellings.setdefault(folded(name), without_zero_fraction(name)))
    )
    keys[names[0]] = nodes
    if (is_bad := (keys == "").any(axis=1) | keys.duplicated()).any():
        raise ValueError(
            f"{sheet.path}, line {is_bad.idxmax()}: this row lacks its time or its node, or another has the same; "
            "keep one row for each time and node, or name all the columns of times with --time."
        )
    counts = nodes.value_counts()
    if counts.min() <= _STRAY_ROWS and counts.median() >= 5 * _STRAY_ROWS:
        raise ValueError(
            f"{sheet.path}, line {(nodes == counts.idxmin()).idxmax()}: {counts.idxmin()!r} has hardly any rows, so it "
            "may be another node misspelt; mend its name, or remove its rows."
        )
    wide = values.loc[keys.index].set_axis(pd.MultiIndex.from_frame(keys)).unstack()
    if len(counts) > 1 and len(keys) < _SHARED * len(wide):
        raise ValueError(
            f"{sheet.path}: the nodes in {sheet.title(names[0])!r} hardly ever have the same time; round the times "
            f"to the series' step or, if those are no nodes, leave them out with --drop {sheet.listed(names)}."
        )
    order = sorted(nodes.unique(), key=int if nodes.str.isdecimal().all() else None)
    wide = wide[[(channel, name) for name in order for channel in range(len(data))]]
    titles = [
        f"{name}_{sheet.title(data[channel])}" if len(data) > 1 else name for channel, name in wide.columns
    ]
    lines = keys.index.to_series().groupby([keys[column] for column in clock]).first()[wide.index]
    unused = sheet.titles(sheet.others(clock, names, data))
    origin = f"{LONG} {sheet.title(names[0])!r}" + f", without {some(unused, 8)}" * bool(unused)
    times = wide.index.to_frame().set_axis(sheet.titles(clock), axis=1)
    return _sheet_of(sheet, times, wide.set_axis(titles, axis=1), lines.to_numpy(), origin)


def _times_in_header(sheet: Sheet, names: list[int], data: list[int], *, is_sure: bool) -> dict[int, str]:
    """Return the titles that are times, if most are. Numbers, such as 1960 or X1960, have two readings."""
    titles = {column: sheet.header[column] for column in data} if sheet.header and len(data) > 2 else {}
    dated = {column: title for column, title in titles.items() if are_times([title])}
    if 2 * len(dated) > len(data):
        return dated
    numbers = {
        x: found[0]
        for x, title in titles.items()
        if (found := re.search(r"^[\d.]+$|(?<!\d)(19|20)\d\d(?!\d)", title))
    }
    values = pd.to_numeric(list(numbers.values()), "coerce")
    if not names or 2 * len(numbers) <= len(data) or not is_counter(values):
        return {}
    if not is_sure and values[0] > 1:
        raise ValueError(
            f"{sheet.path}: the header may hold times or nodes, since it counts like a clock. If each row is a "
            f"node, give --node-column {sheet.listed(names[:1])}; if each is a time, --drop {sheet.listed(names)}."
        )
    return numbers if is_sure else {}


def _from_wide(sheet: Sheet, names: list[int], times: dict[int, str], reading: Reading) -> Sheet:
    """Turn a table with a row for each node and a column for each time."""
    values = pd.DataFrame(sheet.numbers(list(times), reading.missing), sheet.frame.index).dropna(how="all")
    names = [column for column in names if sheet.text(column)[values.index].is_unique]
    if len(names) != 1:
        raise ValueError(
            f"{sheet.path} has times as its header; list the columns that tell its nodes apart with --node-column."
        )
    values = values.set_axis(sheet.text(names[0])[values.index]).T
    origin = f"a row for each {sheet.title(names[0])!r}"
    header, lines = pd.DataFrame({"the header": times.values()}), [sheet.frame.index[0] - 1] * len(times)
    return _sheet_of(sheet, header, values, lines, origin)


def _sheet_of(old: Sheet, times: pd.DataFrame, values: pd.DataFrame, lines: Any, origin: str) -> Sheet:
    frame = pd.concat([part.reset_index(drop=True) for part in (times, values)], axis=1, ignore_index=True)
    return Sheet(old.path, frame.set_axis(lines), [*times, *values], range(times.shape[1]), origin=origin)
