"""From tables to panels: which rows belong to which harvest. Nothing here trains."""

import numpy as np
import pandas as pd
import pytest
from scenes import pixel_box, write_layer

from fairspace.commands.trainyield import read_inputs
from fairspace.errors import InputError
from fairspace.io.yieldtables import Drivers
from fairspace.options.yields import YieldOptions
from fairspace.progress import Progress
from fairspace.yields.seasons.calendar import Calendar
from fairspace.yields.seasons.layout import Layout

ZONES = 12
RAIN = np.random.default_rng(0).normal(80, 20, (ZONES, 22, 12)).round(1)  # From January 2000.
WINTER = (10, 11, 12, 1, 2, 3)


def monthly(months=range(1, 13)):
    keys = pd.MultiIndex.from_product(
        [range(ZONES), range(2000, 2022), range(1, 13)], names=["id", "year", "month"]
    )
    table = pd.DataFrame({"rain": RAIN.ravel()}, keys).reset_index()
    return table[table["month"].isin(months)]


def harvests(effect=None):
    """By default they follow the rain of the November and December before."""
    effect = RAIN[:, :20, 10:].sum(2) if effect is None else effect
    keys = pd.MultiIndex.from_product([range(ZONES), range(2001, 2021)], names=["id", "year"])
    return pd.DataFrame({"yield": 100 + effect.ravel()}, keys).reset_index()


@pytest.fixture
def read(tmp_path):
    def panels(series, yields=None, **options):
        tables = {"series": series, "yields": harvests() if yields is None else yields}
        for name, value in (tables | options).items():
            if isinstance(value, pd.DataFrame):
                value.to_csv(tmp_path / f"{name}.csv", index=False)
                options[name] = tmp_path / f"{name}.csv"
        defaults = {"id_field": "id", "yield_field": "yield", "test_years": "2020", "out": tmp_path}
        return read_inputs(YieldOptions(**defaults | options), Progress())

    return panels


def rain_of(inputs, zone="3"):
    """What the model is shown of a zone's target season."""
    panel = inputs.panels.targets.panel
    [series] = panel.series[panel.zone == inputs.panels.training.ids.get_loc(zone), :, 0]
    return series[np.isfinite(series)].tolist()


def rain_from(year, month, count, zone=3):
    first = 12 * (year - 2000) + month - 1
    return pytest.approx(RAIN[zone].ravel()[first : first + count].tolist())


def harvest_year(table):
    return table["year"] + (table["month"] >= 10)


def dated(table):
    return table.assign(date=pd.to_datetime(table[["year", "month"]].assign(day=15))).drop(columns="month")


WINTER_CROP = {
    "a break in the drivers": (monthly(WINTER), {}),
    "options": (monthly(), {"season_start": "10-01", "season_end": "31 March"}),
    "a start beside a break": (monthly(WINTER), {"season_start": "10-01"}),
    "months with their years": (monthly(WINTER).assign(month=lambda t: t.pop("year") * 100 + t["month"]), {}),
    "Earth Engine's index": (
        dated(monthly(WINTER)).assign(
            **{"system:index": lambda t: t.pop("date").dt.strftime("%Y%m%d_0000000000000000000a")}
        ),
        {},
    ),
    "a harvest year": (monthly(WINTER).assign(Harvest_Year=harvest_year), {}),
    "a year that is the harvest's": (dated(monthly(WINTER)).assign(year=harvest_year(monthly(WINTER))), {}),
    "a harvest year alone": (monthly(WINTER).assign(crop_year=harvest_year).drop(columns="year"), {}),
    "a span of years": (
        dated(monthly(WINTER).assign(season=lambda t: [f"{y - 1}/{y % 100:02}" for y in harvest_year(t)])),
        {},
    ),
    "a calendar": (monthly(), {"calendar": pd.DataFrame({"id": range(ZONES), "sos": 274.2, "eos": 90})}),
}


@pytest.mark.parametrize("way", WINTER_CROP)
def test_a_season_across_new_year_is_the_same_however_it_is_told(read, way):
    series, options = WINTER_CROP[way]
    assert rain_of(read(series, **options)) == rain_from(2019, 10, 6)
    assert rain_of(read(series, **options, as_of="12-31")) == rain_from(2019, 10, 3)
    assert rain_of(read(series, **options, as_of="02-27")) == rain_from(2019, 10, 4)


def test_drivers_that_run_all_year_take_the_season_that_the_yields_respond_to(read):
    season = read(monthly()).panels.training.calendar.season
    assert season.start < -60 < 0 < season.end
    summer = harvests(RAIN[:, 1:21, 5:7].sum(2))
    assert rain_of(read(monthly(), summer)) == rain_from(2020, 1, 12)


def test_fields_that_are_green_at_new_year_start_their_season_when_they_are_bare(read, rng):
    series = monthly().assign(NDVI=lambda t: np.cos((t["month"] - 2) * np.pi / 6))
    assert rain_of(read(series, harvests(rng.normal(size=(ZONES, 20))))) == rain_from(2019, 9, 12)


def test_yields_that_are_filed_under_the_year_of_sowing_are_found_to_be(read):
    yields = harvests(RAIN[:, 1:21, 10:].sum(2))
    assert rain_of(read(monthly(WINTER), yields)) == rain_from(2020, 10, 6)


def test_each_zone_has_its_own_calendar_and_the_as_of_date_is_everyones(read):
    calendar = pd.DataFrame({"id": range(ZONES), "sowing": "10-01", "harvest": "03-31"})
    calendar.loc[5, ["sowing", "harvest"]] = "01-01", "06-30"
    assert rain_of(read(monthly(), calendar=calendar), "5") == rain_from(2020, 1, 6, zone=5)
    early = read(monthly(), calendar=calendar, as_of="02-28")
    assert rain_of(early, "5") == rain_from(2020, 1, 2, zone=5)
    assert rain_of(early) == rain_from(2019, 10, 5)


def test_drivers_by_phase_or_by_season_need_no_dates(read):
    names = {5: "Vegetative", 6: "Flowering", 7: "Filling"}
    phases = monthly(names).assign(stage=lambda t: t.pop("month").map(names))
    assert rain_of(read(phases)) == rain_from(2020, 5, 3)
    assert rain_of(read(phases, as_of="flowering")) == rain_from(2020, 5, 2)
    assert rain_of(read(phases.sort_values("stage"), as_of="flowering")) == rain_from(2020, 5, 2)
    seasons = monthly([6]).drop(columns="month")
    assert rain_of(read(seasons)) == rain_from(2020, 6, 1)
    for series, message in ((phases, "Name the last phase"), (seasons, "one row a season")):
        with pytest.raises(InputError, match=message):
            read(series, as_of="06-30")


def test_what_is_known_only_at_harvest_is_no_driver(read):
    table = harvests().merge(monthly([6]).drop(columns="month"))
    table = table.assign(production=table["yield"] * table["id"], kg=(table["yield"] * 62.77).round())
    assert read(table, table).panels.training.calendar.variables == ["rain"]


def test_naming_the_training_years_leaves_the_trends_whole_and_a_forecast_knows_no_later_year(read):
    def years(**options):
        training = read(monthly(WINTER), test_years="2016", **options).panels.training
        return [(one.min(), one.max()) for one in (training.panel.year, training.history.year)]

    assert years() == [(2001, 2020), (2001, 2020)]
    assert years(as_of="01-31") == [(2001, 2015), (2001, 2015)]
    assert years(train_years="2010-2014") == [(2010, 2014), (2001, 2015)]
    assert years(train_years="2010-2015", trend_from=2005) == [(2010, 2015), (2005, 2015)]


def test_an_absurd_yield_is_left_out_and_a_failed_crop_is_not(read):
    yields = harvests()
    yields.loc[[5, 30, 31, 32], "yield"] = 2600, 1, 0, -9999
    learnt = read(monthly(WINTER), yields).panels.training.history.value
    assert (len(learnt), learnt.min()) == (ZONES * 19 - 3, 1)


def test_a_fill_value_among_the_drivers_is_a_gap(read):
    series = monthly(WINTER)
    series = series.assign(rain=series["rain"].mask(series["month"] == 3, -99.9))
    assert rain_of(read(series)) == rain_from(2019, 10, 5)


def test_polygons_are_joined_only_by_a_field_that_cannot_fit_by_chance(read, tmp_path, rng):
    codes = rng.permutation(ZONES)
    shapes = [pixel_box(0, 1, column, column + 1) for column in range(ZONES)]
    zones = write_layer(
        tmp_path / "z.gpkg", shapes, OBJECTID=range(ZONES), CODE=codes, GEOID=codes * 2 + 17001
    )
    with pytest.raises(InputError, match="OBJECTID or CODE may match by chance"):
        read(monthly(WINTER), zones=zones)
    named = read(monthly(WINTER), zones=zones, zone_field="code")
    assert named.polygons["CODE"].astype(str).tolist() == named.spellings

    def as_fips(table):
        return table.assign(id=table["id"] * 2 + 17001)

    found = read(as_fips(monthly(WINTER)), as_fips(harvests()), zones=zones)
    assert found.polygons["GEOID"].astype(str).tolist() == found.spellings


@pytest.mark.parametrize("seed", range(3))
def test_days_are_pooled_as_pandas_would_whatever_is_missing(seed):
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product(
        [["1", "2", "3"], [2019, 2020], range(1, 367)], names=["id", "year", "day"]
    )
    tables = [
        pd.DataFrame({name: rng.normal(size=len(index)) for name in names}, index) for names in ("ab", "c")
    ]
    tables = [table.mask(table > 0.5).sample(frac=0.3, random_state=rng) for table in tables]
    periods = [0, 5, 52]
    calendar = Calendar(7, periods, ["a", "c", "b"], [])
    layout = Layout.of(calendar, [Drivers("", table, step=1) for table in tables], pd.Index(["3", "1", "9"]))
    panel = layout.panel(np.arange(3), np.array([2020, 2019, 2019]))

    rows = pd.concat(tables, axis=1).reset_index()
    means = rows.groupby(["id", "year", (rows["day"].clip(upper=365) - 1) // 7])[["a", "c", "b"]].mean()
    keys = [(*key, period) for key in (("3", 2020), ("1", 2019), ("9", 2019)) for period in periods]
    assert panel.series == pytest.approx(
        means.reindex(keys).to_numpy().reshape(3, 3, 3), nan_ok=True, abs=1e-6
    )


@pytest.mark.parametrize("frequency", ["D", "7D", "SMS", "MS"])
def test_no_row_after_the_as_of_date_is_seen_and_few_before_it_are_lost(read, rng, frequency):
    """Each row's value is its date, so a panel shows how late its rows are."""
    days = pd.date_range("2014-01-01", "2020-12-31", freq=frequency)
    last_covered = days + pd.offsets.MonthEnd(0) if frequency == "MS" else days
    series = pd.DataFrame({"date": days, "when": (last_covered - pd.Timestamp("2020-01-01")).days})
    series = series.merge(pd.DataFrame({"id": [3, 4]}), how="cross")
    for as_of in pd.Timestamp("2019-11-01") + pd.to_timedelta(rng.integers(0, 300, 3), "D"):
        latest = max(rain_of(read(series, season_start="09-01", as_of=as_of.strftime("%m-%d"))))
        late = (as_of - pd.Timestamp("2020-01-01")).days - latest
        assert 0 <= late <= (8 if frequency == "D" else 31)
