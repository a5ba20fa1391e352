"""Series as people save them: every form must give the one clean frame, or say what settles it."""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import symtheory as st
from symtheory.files.samples import read_pair, read_samples
from symtheory.files.sheets import Reading
from symtheory.learning.series.window import Window

NODES = ["NA", "east", "north", "west"]


def clean(times, seed=0):
    values = 20 + np.random.default_rng(seed).normal(size=(len(times), 4)).cumsum(axis=0) / 3
    return pd.DataFrame(values.round(2), pd.Index(times, name="when"), NODES)


DAILY = clean(pd.date_range("2021-02-20", periods=60))
HOURLY = clean(pd.date_range("2021-12-30 18:00", periods=80, freq="h"))
MONTHLY = clean(pd.date_range("2019-01-01", periods=40, freq="MS"))


def read(table, **options):
    Path("s.csv").write_text(
        table if isinstance(table, str) else table.to_csv(index=table.index.name is not None)
    )
    return st.read_series("s.csv", **options)


def assert_same(found, expected):
    assert list(found) == list(expected)
    assert list(found.index) == list(expected.index)
    assert_allclose(found, expected)


def spelt(series, **columns):
    """The series with its times in these columns, each given by a format."""
    times = {title: series.index.strftime(form) for title, form in columns.items()}
    return pd.concat([pd.DataFrame(times), series.reset_index(drop=True)], axis=1)


def long(series):
    return series.melt(var_name="site", ignore_index=False).sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("series", "form"),
    [
        (DAILY, form)
        for form in ["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%m/%d/%y", "%d.%m.%Y", "%d.%m.%y", "%d-%b-%y"]
    ]
    + [
        (DAILY, form)
        for form in ["%A, %B %d, %Y", "%d%b%Y", "%Y_%m_%d", "%d %B %Y", "%Y-%m-%d 00:00:00+09:00"]
    ]
    + [
        (HOURLY, form)
        for form in [
            "%Y-%m-%dT%H:%M:%SZ",
            "%Y%m%d%H",
            "%Y%m%d%H%M",
            "%m/%d/%Y %I:%M %p",
            "%d/%m/%Y %H.%M.%S",
            "%d.%m.%y %H:%M",
        ]
    ]
    + [(MONTHLY, form) for form in ["%Y-%m", "%b %Y", "%Y %b", "%YM%m", "%m/%Y", "%b-%y"]],
)
def test_dates_in_any_form_and_order(series, form):
    table = spelt(series, Datum=form)
    for rows in table, table[::-1], table.sample(frac=1, random_state=0), table[[*NODES, "Datum"]]:
        assert_same(read(rows), series)


@pytest.mark.parametrize(
    ("series", "columns"),
    [
        (DAILY, {"Yr": "%y", "Mo": "%m", "Dy": "%d"}),
        (DAILY, {"Mo": "%m", "Dy": "%d", "Yr": "%Y"}),
        (HOURLY, {"Y": "%Y", "M": "%m", "D": "%d", "H": "%H"}),
        (HOURLY, {"date": "%Y-%m-%d", "hour": "%H"}),
        (MONTHLY, {"year": "%Y", "month": "%m"}),
        (MONTHLY, {"year": "%Y", "month": "%B"}),
    ],
)
def test_a_calendar_in_columns_is_refused_until_it_is_named(series, columns):
    table = spelt(series, **columns)[::-1]
    with pytest.raises(ValueError, match="time="):
        read(table)
    assert_same(read(table, time=list(columns)), series)


def test_weeks_and_times_of_day_run_on_across_their_ends():
    weekly = clean(pd.date_range("2019-11-04", periods=130, freq="7D"))
    table = spelt(weekly, year="%G", week="%V").drop(70)
    assert_allclose(read(table, time="year,week"), weekly.drop(weekly.index[70]).reindex(weekly.index))
    assert_allclose(read(spelt(HOURLY[:20], clock="%H:%M")), HOURLY[:20])
    assert_same(read(spelt(HOURLY, date="%m/%d/%Y", clock="%H:%M:%S")[::-1]), HOURLY)


@pytest.mark.parametrize(
    ("frequency", "spell", "options"),
    [
        ("QS", lambda time: f"Q{time.quarter} {time.year}", {}),
        ("QS", lambda time: f"{time.quarter}Q{time.year}", {}),
        ("QS", lambda time: f"{time.year}-Q{time.quarter}", {}),
        ("W-MON", lambda time: time.strftime("%G-W%V"), {}),
        ("W-MON", lambda time: time.strftime("%G-%V"), {"date_format": "%G-%V"}),
        ("W-MON", lambda time: time.strftime("%G%V"), {"time": "when"}),
        ("MS", lambda time: time.strftime("%Y%m"), {"time": "when"}),
        ("D", lambda time: time.strftime("%d%m%Y"), {"date_format": "%d%m%Y"}),
        ("MS", lambda time: time.strftime("%Y.%m"), {"date_format": "%Y.%m"}),
        ("D", lambda time: time.strftime("%y%m%d"), {"date_format": "%y%m%d"}),
        ("D", lambda time: f"{time.year}年{time.month}月{time.day}日", {}),
    ],
)
def test_times_of_other_forms_give_the_order_and_no_false_holes(frequency, spell, options):
    series = clean(pd.date_range("2019-01-01", periods=130, freq=frequency))
    assert_allclose(read(series.rename(spell)[::-1], **options), series)


def test_row_numbers_and_further_dates_are_skipped():
    yearly = clean(range(1960, 2020))
    assert_same(read(yearly.reset_index().to_csv()), yearly)
    assert_same(read(long(DAILY).reset_index().to_csv()), DAILY)
    assert_same(read(spelt(DAILY, issued="2022-01-01", start="%Y-%m-%d", end="%d.%m.%Y")[::-1]), DAILY)
    assert_allclose(read(DAILY.rename(lambda time: f"t{time.day_of_year}")), DAILY)
    assert_allclose(read(yearly.T.add_prefix("X").rename_axis("country"), node_column="country"), yearly)


def test_two_tables_must_have_their_dates_in_one_order():
    DAILY.to_csv("x.csv", date_format="%m/%d/%Y")
    DAILY[::-1].to_csv("y.csv")
    with pytest.raises(ValueError, match="different orders"):
        read_pair("x.csv", "y.csv")


def test_two_long_tables_pair_in_time_order():
    long(DAILY[:-1]).to_csv("x.csv", date_format="%d.%m.%Y")
    long(DAILY[1:]).to_csv("y.csv", date_format="%d.%m.%Y")
    x, y = read_pair("x.csv", "y.csv", reading=Reading(node_column="site"))
    assert_allclose([x.values, y.values], [DAILY[:-1], DAILY[1:]])


def test_a_code_in_single_precision():
    series = DAILY.mask(DAILY > 21)
    np.save("s.npy", series.fillna(-999.9).to_numpy(np.float32))
    assert_allclose(st.read_series("s.npy", missing=-999.9), series, rtol=1e-6)


def test_two_digit_years_stay_in_one_run():
    series = clean(pd.date_range("1931-01-31", periods=1000, freq="ME"))
    assert_same(read(spelt(series, date="%m/%d/%y")), series)


def test_dates_with_two_readings_ask_for_their_format():
    table = spelt(MONTHLY, date="%d/%m/%Y")
    with pytest.raises(
        ValueError, match="two readings; settle it with date_format=%m/%d/%Y or date_format=%d/%m/%Y"
    ):
        read(table)
    assert_same(read(table, date_format="%d/%m/%Y"), MONTHLY)


def test_other_shapes_are_turned():
    series = DAILY.mask(np.random.default_rng(0).random(DAILY.shape) < 0.1)
    assert_same(read(long(series)), series)
    assert_same(read(long(series).dropna()), series)
    assert_same(read(series.T.rename_axis("site").assign(height=[3, 1, 4, 1])), series)
    wider = long(series).assign(rate=lambda table: 2 * table.value, code=lambda table: table.site.str.upper())
    with pytest.raises(ValueError, match=r"node_column=.*value_column=.*'site', 'value', 'rate', 'code'"):
        read(wider)
    assert_same(read(wider, node_column="site", value_column="rate"), 2 * series)
    assert list(read(wider, node_column="site", value_column=["value", "rate"]))[:2] == [
        "NA_value",
        "NA_rate",
    ]
    yearly = clean(range(1990, 2020)).T.rename_axis("country")
    with pytest.raises(ValueError, match=r"header may hold times or nodes.*node_column=country"):
        read(yearly)
    assert_same(read(yearly, node_column="country"), yearly.T)


def test_a_long_table_gives_unnamed_nodes_no_order():
    long(DAILY).to_csv("s.csv")
    with pytest.raises(ValueError, match="no order"):
        read_samples("s.csv", st.as_graph(np.ones((4, 4))).nodes, window=Window(1))


@pytest.mark.parametrize("frequency", ["D", "B", "W", "5min", "MS", "ME", "QS", "YE", "100ms"])
def test_a_hole_is_missing_data(frequency):
    series = clean(pd.date_range("2001-01-01", periods=60, freq=frequency))
    assert_same(read(series), series)
    holed = series.drop(series.index[20:35])
    assert_same(read(holed), holed.reindex(series.index))


def test_holidays_summer_time_and_jitter_are_no_holes():
    working = clean(
        pd.bdate_range("2023-12-01", periods=60).drop(
            pd.to_datetime(["2023-12-25", "2023-12-26", "2024-01-01"])
        )
    )
    assert_same(read(working), working)
    for frequency in "h", "D":
        local = clean(pd.date_range("2021-10-29", periods=90, freq=frequency, tz="Europe/Paris"))
        assert_allclose(read(local), local)
    late = HOURLY.set_axis(HOURLY.index + pd.to_timedelta(np.random.default_rng(0).integers(0, 300, 80), "s"))
    assert_allclose(read(late.rename_axis("when")), HOURLY)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (DAILY.iloc[[0, 1, 1, *range(2, 30)]], "repeated times, the first in line 4"),
        (pd.concat([long(DAILY), long(DAILY)[:1]]), "repeated times"),
        (long(DAILY).to_csv().replace("east", "east.", 1), "'east.' has hardly any rows"),
        (DAILY.rename({DAILY.index[5]: DAILY.index[5] + pd.Timedelta("12h")}), "not regular.*drop="),
        (DAILY.rename({DAILY.index[5]: pd.Timestamp("2201-02-25")}), "nearly all of its times are absent"),
        (DAILY.to_csv().replace("2021-02-25", ""), "'' in line 7 is no time"),
        (DAILY.to_csv().replace("2021-02-25", "2021-02-30"), "'2021-02-30' in line 7 is no time"),
        (spelt(DAILY, day="%d-%b"), "'20-Feb' in line 2 is no time.*date_format="),
        (spelt(MONTHLY, month="%Y.%m"), "date_format=|time=month"),
        (
            long(HOURLY).set_axis(pd.date_range("2020", periods=320, freq="min", name="when")),
            "hardly ever have the same time",
        ),
        (DAILY.assign(east=-999), "missing=-999"),
        (DAILY.to_csv() + "2021-04-21,20,-9999,20,20\n", "missing=-9999"),
        (DAILY.to_csv().replace("2021-02-25,", "2021-02-25,1,"), "line 7 has 6 cells"),
        (DAILY.to_csv() + "2021-04-21,1,?,3,4\n", r"line 62: column 3 holds '\?'.*missing="),
        (DAILY.to_csv() + "2021-04-21,1,inf,3,4\n", "line 62: column 3 holds 'inf'"),
        (DAILY.reset_index(drop=True).rename_axis("")[::-1], "count like a clock"),
        (
            DAILY.set_axis([0.5, 1, 2, 4], axis=1)
            .join(DAILY.set_axis([8, 16, 32, 64], axis=1))
            .reset_index(drop=True),
            "names or a sample",
        ),
    ],
)
def test_what_cannot_be_read_says_why(table, message):
    with pytest.raises(ValueError, match=message):
        read(table)


def test_an_option_must_name_a_column():
    with pytest.raises(ValueError, match="no column 'tmie'; it has 'when', 'NA'"):
        read(DAILY, time="tmie")


STEPS = np.arange(60)
CLOCKS = {
    "seconds": (STEPS / 60).round(4),
    "hour": (STEPS + 7) % 24,
    "quarter": STEPS % 4 + 1,
    "month": DAILY.index.month,
    "year": 2020 + STEPS // 40,
    "countdown": 1000 - 5 * STEPS,
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_column_that_counts_has_two_readings(clock):
    table = DAILY.assign(T=CLOCKS[clock])
    with pytest.raises(ValueError, match=r"'T' count like a clock.*time=when,T.*drop=T.*nodes="):
        read(table)
    assert_same(read(table, drop="T"), DAILY)
    assert_same(read(table, nodes=[*NODES, "T"]), table)
    assert_same(read(table, nodes=NODES), DAILY)


def test_a_first_column_of_numbers_is_the_time_only_if_it_rises_evenly():
    series = clean(STEPS / 10)
    assert_allclose(read(series.drop(series.index[9])), series.drop(series.index[9]).reindex(series.index))
    for uneven in (
        np.random.default_rng(0).exponential(size=60).cumsum(),
        np.random.default_rng(0).permutation(60),
    ):
        with pytest.raises(ValueError, match="count like a clock"):
            read(clean(uneven))


@pytest.mark.parametrize(("code", "level"), [(-200, 0), (9999, 0), (1e20, 0), (0, 50), (-99.9, 0)])
def test_a_repeated_value_far_from_the_others_has_two_readings(code, level):
    series = (DAILY + level).assign(
        west=lambda table: 300 * table.west
    )  # to the whole table it may be ordinary
    series.iloc[[5, 6, 40], 1] = np.nan
    with pytest.raises(
        ValueError, match=re.escape(f"'east'. If it means that nothing was measured, give missing={code};")
    ):
        read(series.fillna(code))
    assert_same(read(series.fillna(code), missing=code), series)
    assert_same(read(series.fillna(code), missing="none"), series.fillna(code))


@pytest.mark.parametrize("seed", range(3))
def test_ordinary_measurements_need_no_option(seed):
    rng = np.random.default_rng(seed)
    for values in (
        rng.poisson(rng.lognormal(-2, 2, 300), (200, 300)),
        rng.poisson(8, (200, 50)) * (rng.random((200, 50)) < 0.3),
        rng.poisson(40, (200, 50)).cumsum(axis=0),
        rng.choice([-1, 1], (200, 50)).cumsum(axis=0),
        rng.integers(0, 2, (200, 50)),
        rng.standard_cauchy((200, 50)),
    ):
        assert_allclose(read(pd.DataFrame(values).add_prefix("t")), values)


@pytest.mark.parametrize(
    "habit",
    [
        lambda text: text,
        lambda text: re.sub(r",+\n", "\n", text),
        lambda text: text.replace(",,", ",NaN,").replace(",\n", ",#N/A\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace("\n", ",,\r\n") + ",,,,,,\r\n",
        lambda text: '\ufeffThe 5" gauges\n\n' + text,
        lambda text: text.replace("\n2021-04-15", "\n# 2021-04-14,1,2,3,4\n\n2021-04-15"),
    ],
)
def test_missing_cells_as_people_save_them(habit):
    series = DAILY.mask(np.random.default_rng(0).random(DAILY.shape) < [0.2, 0, 0.2, 0.7])
    assert_same(read(habit(series.to_csv(lineterminator="\n"))), series)


def test_marks_encodings_and_empty_rows():
    series = DAILY.copy()
    series.iloc[:20, 2] = series.iloc[30] = np.nan
    assert_same(read(series.to_csv(na_rep="M"), missing="M"), series)
    assert_allclose(read(series.to_csv(index=False)), series)
    french = series.rename(columns={"west": "Forêt"})
    Path("s.csv.gz").write_bytes(gzip.compress(french.to_csv().encode("cp1252")))
    with pytest.raises(ValueError, match="encoding=cp1252"):
        st.read_series("s.csv.gz")
    assert_same(st.read_series("s.csv.gz", encoding="cp1252"), french)


@pytest.mark.parametrize("width", [1, 4])
def test_a_row_without_targets_keeps_its_place(width):
    X, Y = DAILY.reset_index(drop=True), DAILY.iloc[:, -width:].reset_index(drop=True)
    Y.iloc[[0, 17, 59]] = np.nan
    X.to_csv("x.csv", index=False)
    Y.to_csv("y.csv", index=False)
    assert_array_equal(read_pair("x.csv", "y.csv")[1].values, Y)


@pytest.mark.parametrize(("rate", "digits"), [(30, 2), (30, 3), (60, 2), (120, 3)])
@pytest.mark.parametrize("place", [1, 5], ids=["second", "last"])
def test_rounded_times_beside_frame_numbers_are_a_clock(rate, digits, place):
    series = clean(np.arange(1, 201)).rename_axis("frame")
    series["east"] = np.random.default_rng(0).exponential(size=200).cumsum()  # a marker that moves one way
    table = series.reset_index()
    table.insert(place, "seconds", (np.arange(200) / rate).round(digits))
    with pytest.raises(ValueError, match=r"of 'seconds' count like a clock.*drop=seconds;"):
        read(table)
    assert_same(read(table, drop="seconds"), series)


def test_uneven_times_after_frame_numbers_are_a_clock():
    table = clean(np.random.default_rng(0).exponential(size=60).cumsum()).reset_index().rename_axis("frame")
    with pytest.raises(ValueError, match="of 'when' count like a clock"):
        read(table)


@pytest.mark.parametrize(
    "titles", ["Year,Month,Day,Period", "Month,Day,Year,Period", "Month,Day,Period,Year"]
)
@pytest.mark.parametrize("days", [20, 70])
def test_the_advice_to_drop_a_calendar_names_its_constant_parts(titles, days):
    series = clean(pd.date_range("2020-01-01", periods=24 * days, freq="h")).assign(stuck=3.0)
    forms = {"Year": "%Y", "Month": "%m", "Day": "%d", "Period": "%H"}
    table = spelt(series, **{title: forms[title] for title in titles.split(",")})
    with pytest.raises(ValueError, match=f"drop={titles};"):
        read(table)
    assert_allclose(read(table, drop=titles), series)


@pytest.mark.parametrize(
    ("first", "is_refused"),
    [("100.5,200.5,500.5,900.5", True), ("20.5,19.5,21.5,20.25", False), ("20,19,22,21", False)],
)
def test_the_header_may_be_given_and_is_then_not_guessed(first, is_refused):
    text = f"{first}\n{DAILY.to_csv(index=False, header=False)}"
    if is_refused:
        with pytest.raises(ValueError, match=r"names or a sample; give header=True if .* header=False if"):
            read(text)
    assert_same(read(text, header=True), DAILY.reset_index(drop=True).set_axis(first.split(","), axis=1))
    assert_allclose(read(text, header=False), [list(map(float, first.split(","))), *DAILY.to_numpy()])


def test_a_given_header_with_repeats_leaves_no_doubt_about_the_next_row():
    text = f"a,a,b,b\n100.5,200.5,500.5,900.5\n{DAILY.to_csv(index=False, header=False)}"
    with pytest.raises(ValueError, match=r"line 2: .*header=True"):
        read(text)
    assert read(text, header=True).shape == (61, 4)


def test_a_total_that_seldom_grows_is_no_rounded_clock():
    series = DAILY.assign(total=np.repeat([0, 1, 4, 5], 15))
    assert_same(read(series), series)


def test_an_empty_first_cell_stays_in_its_column_with_old_line_ends():
    Path("s.csv").write_bytes(b"a,b,c\r,1.5,2.5\r1.1,2.2,3.3\r0.3,0.9,0.1\r")
    np.testing.assert_array_equal(st.read_series("s.csv").iloc[0], [np.nan, 1.5, 2.5])
