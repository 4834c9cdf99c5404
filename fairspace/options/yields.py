"""Options of the yield commands."""

from __future__ import annotations

from dataclasses import dataclass

from .shared import DeviceOptions, NetworkOptions, SeedOptions
from .spec import Kind, Options, advanced, option


@dataclass(repr=False, eq=False)
class SeriesOptions(Options):
    """For commands that read tables of drivers."""

    series: tuple[str, ...] = option(
        Kind.TABLE,
        "Drivers",
        "Long tables with a row per zone and date (or year and day, or year and month), daily to monthly; or a "
        "row per zone, year and growth phase; or a row per zone and year.",
        required=True,
        many=True,
    )
    static: tuple[str, ...] = option(
        Kind.TABLE,
        "Static tables",
        "Tables with a row per zone, such as soil, or per zone and year.",
        many=True,
    )
    id_field: str = option(
        Kind.TEXT, "Identifier", "The column that names the zone in every table, such as fips.", required=True
    )
    zone_field: str | None = advanced(
        Kind.TEXT,
        "Identifier in the zones",
        "The field of the zones that holds the identifier, if it has another name.",
    )
    areas: str | None = advanced(
        Kind.TABLE,
        "Harvested areas",
        "A table with a row per zone, or zone and year, or a NASS Quick Stats export. It weighs the totals. By "
        "default the areas beside the yields.",
    )
    area_field: str | None = advanced(
        Kind.TEXT, "Area column", "The column of harvested areas. By default one named like harvest_area."
    )
    unit: str | None = advanced(Kind.TEXT, "Unit of yield", "Such as t/ha or bu/acre, to label the bulletin.")
    out: str = option(Kind.OUTPUT, "Output folder", "The folder for the results.", required=True)


@dataclass(repr=False, eq=False)
class YieldOptions(NetworkOptions, SeedOptions, SeriesOptions):
    """Predict each zone's yield in the target years, with a base and a fair model, and score each zone."""

    yields: str = option(
        Kind.TABLE,
        "Yields",
        "A table with a row per zone and year, or a NASS Quick Stats export.",
        required=True,
    )
    yield_field: str = option(
        Kind.TEXT, "Yield column", "The column of yields; Value in a Quick Stats export.", required=True
    )
    zones: tuple[str, ...] = option(
        Kind.POLYGONS,
        "Zones",
        "The zones' polygons, with their identifier. Any further layers are partitionings into larger regions.",
        many=True,
    )
    test_years: str = option(
        Kind.TEXT,
        "Target years",
        "The years to predict, such as 2019-2020. They need no yields.",
        required=True,
    )
    as_of: str | None = option(
        Kind.TEXT,
        "As of",
        "MM-DD within the season, or a growth phase: forecast from the drivers up to then, with a model of earlier "
        "years only. By default as far as the drivers go.",
    )
    season_start: str | None = option(
        Kind.TEXT,
        "Season start",
        "MM-DD, such as 10-01 for a winter crop. By default from a column of harvest years, or from the data.",
    )
    season_end: str | None = advanced(
        Kind.TEXT, "Season end", "MM-DD. By default a year after the start, or where the drivers end."
    )
    calendar: str | None = advanced(
        Kind.TABLE,
        "Crop calendar",
        "A table with each zone's start (or sos) and end (or eos) of the season, as MM-DD or days of the year.",
    )
    region_field: str | None = advanced(
        Kind.TEXT,
        "Region column",
        "The column of the yields or the zones that names each zone's larger region, for the totals. By default one "
        "named state, province, region or country.",
    )
    method: str = advanced(
        Kind.TEXT,
        "Fairness",
        "fair lifts weak regions most. referee, reg and adl are the methods of He et al., and dro is group DRO.",
        "fair",
        choices=("fair", "referee", "reg", "adl", "dro", "none"),
    )
    physics: str = advanced(
        Kind.TEXT,
        "Physics",
        "How to use the simulation: pg-an trains beside it, sim-ptr and pretrain start from it, and sim-inp "
        "takes its fluxes as inputs. auto takes pg-an if held-out years do better with it.",
        "auto",
        choices=("auto", "none", "sim-ptr", "sim-inp", "pretrain", "pg-an"),
    )
    shift: str = advanced(
        Kind.TEXT,
        "Shift between years",
        "reweight favours training samples like the target years', da hides the difference, and self-training "
        "fits the target years' own predictions. All three use the target years' drivers.",
        "none",
        choices=("none", "reweight", "da", "self-training"),
    )
    simulation: str | None = advanced(
        Kind.TABLE,
        "Simulation",
        "A crop simulator's output: a long table with Ra, Rh, NEE and, if it has one, yield.",
    )
    gpp_field: str | None = advanced(
        Kind.TEXT, "GPP column", "The driver that is gross primary production. By default one named GPP."
    )
    train_years: str | None = advanced(
        Kind.TEXT,
        "Training years",
        "Such as 1984-2015. By default all but the target years; with an as-of date, only earlier ones. The trends "
        "use earlier years whatever is named.",
    )
    trend_from: int | None = advanced(
        Kind.INTEGER,
        "Fit trends from",
        "The first year of the trends, besides the years that have drivers. By default 30 before the target years.",
        limits=(1000, 3000),
    )
    exclude: str | None = advanced(
        Kind.TEXT, "Columns to leave out", "Columns of numbers that are no drivers, by commas."
    )
    step: int | None = advanced(
        Kind.INTEGER,
        "Days per step",
        "By default daily rows are pooled over 14 days. 1 is the daily form of He et al.",
        limits=(1, 31),
    )
    regions: int | None = advanced(
        Kind.INTEGER,
        "Merged regions",
        "How many regions to merge the zones into. By default one per 6.6 zones, up to 30.",
        limits=(0, 10_000),
    )
    location: str = advanced(
        Kind.TEXT,
        "Location input",
        "auto lets the method fair give each region its own response to the season.",
        "auto",
        choices=("auto", "off"),
    )
    epochs: int = advanced(
        Kind.INTEGER,
        "Base epochs",
        "Epochs of base training, for each network of the ensemble.",
        4,
        limits=(1, 10_000),
    )
    width: int = advanced(
        Kind.INTEGER,
        "Layer width",
        "Units in each dense layer; the LSTM has half as many.",
        64,
        limits=(2, 4096),
    )
    depth: int = advanced(
        Kind.INTEGER,
        "Hidden layers",
        "Dense layers after the LSTM. 0 is the network of He et al.",
        1,
        limits=(0, 32),
    )


@dataclass(repr=False, eq=False)
class PredictYieldOptions(DeviceOptions, SeriesOptions):
    """Apply a saved yield model to a new year."""

    model: str = option(Kind.FILE, "Model", "A model file written by yield.", required=True)
    years: str | None = option(
        Kind.TEXT, "Years", "The years to predict. By default the latest in the drivers."
    )
    as_of: str | None = option(
        Kind.TEXT,
        "As of",
        "MM-DD within the season, or a growth phase. By default the model's own as-of date, or else as far as the "
        "drivers go.",
    )
    zones: str | None = option(
        Kind.POLYGONS, "Zones", "The zones' polygons, to get the predictions as a layer."
    )
