from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scenes import scores_of
from sklearn.metrics import root_mean_squared_error

from fairspace import api
from fairspace.errors import InputError
from fairspace.learning.yields import budget, trainingset
from fairspace.learning.yields.regional import kriging
from fairspace.synthetic.yields import write_yield_tables

QUICK = {"epochs": 1, "width": 16, "method": "none"}


@pytest.fixture(scope="module")
def farms(biased, tmp_path_factory):
    folder = tmp_path_factory.mktemp("farms")
    write_yield_tables(folder, 16, 0)
    files = {
        "series": folder / "synthetic_weather.csv",
        "yields": folder / "synthetic_yields.csv",
        "zones": biased["zones"],
    }
    return files | {
        "id_field": "zone_id",
        "yield_field": "yield_t_ha",
        "test_years": "2021-24",
        "device": "cpu",
    }


@pytest.fixture(scope="module")
def fitted(farms, tmp_path_factory):
    out = tmp_path_factory.mktemp("fitted")
    return out, api.train_yield(**farms, epochs=3, out=out)


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    """It does not reach `fitted`, which is made first."""
    monkeypatch.setattr(kriging, "ITERATIONS", 2)
    monkeypatch.setattr(budget, "STEPS", 20)
    monkeypatch.setattr(trainingset, "FOLDS", 2)


def predictions(folder):
    return pd.read_csv(folder / "predictions.csv", dtype={"id": str})


def changed(source, path, change):
    change(pd.read_csv(source)).to_csv(path, index=False)
    return path


def test_scores_follow_from_the_written_predictions_and_beat_the_trend(fitted):
    out, report = fitted
    table, scores = predictions(out), scores_of(out)
    assert report["overall"] == pytest.approx(
        root_mean_squared_error(table["observed"], table["predicted"]), rel=1e-5
    )
    for row in scores[scores["partitioning"] == "synthetic_zones"].itertuples():
        errors = table.query(f"id == '{row.zone_id:.0f}'").eval("predicted - observed")
        assert (row.score, row.bias) == pytest.approx((np.sqrt(np.mean(errors**2)), errors.mean()), abs=1e-5)
    assert max(report["overall"], report["base"]["overall"]) < 0.9 * report["forecast"]["trend"]["overall"]
    assert report["forecast"]["interval"]["coverage"] > 0.75
    assert sum(step["weight"] for step in report["forecast"]["attention"]) == pytest.approx(1)
    assert len(scores_of(out, "predictions")) == 64


def test_the_irrigated_region_gets_its_own_response_and_summer_counts_most(fitted):
    report, steps = fitted[1], fitted[1]["forecast"]["attention"]
    assert report["spread"] < 0.75 * report["base"]["spread"]
    assert report["overall"] < report["base"]["overall"]
    assert "the regional response" in report["forecast"]["parts"][2]
    assert 170 < max(steps, key=lambda step: step["influence"])["day"] < 230


def test_the_refinement_does_no_harm_where_no_driver_explains_the_yields(farms, tmp_path, rng):
    noise = changed(
        farms["yields"], tmp_path / "y.csv", lambda t: t.assign(yield_t_ha=rng.normal(9, 1, len(t)))
    )
    report = api.train_yield(
        **farms | {"yields": noise, "zones": None}, **QUICK | {"method": "fair"}, out=tmp_path / "out"
    )
    assert report["overall"] < 1.03 * report["base"]["overall"]


def test_a_saved_model_repeats_its_predictions_and_refuses_other_units(fitted, farms, tmp_path):
    inputs = {"model": fitted[0] / "model.safetensors", "id_field": "zone_id", "out": tmp_path}
    api.predict_yield(**inputs, series=farms["series"], years="2021-2024")
    assert predictions(tmp_path)["predicted"].to_numpy() == pytest.approx(predictions(fitted[0])["predicted"])
    for message, change in {
        "temperature_c averages": lambda t: t.assign(temperature_c=t["temperature_c"] * 1.8 + 32),
        "needs the column rain_mm": lambda t: t.drop(columns="rain_mm"),
        "of the usual drivers for 2024": lambda t: t.query("year < 2024 or day > 180"),
    }.items():
        with pytest.raises(InputError, match=message):
            api.predict_yield(**inputs, series=changed(farms["series"], tmp_path / "new.csv", change))


def test_one_model_forecasts_on_every_date_and_its_intervals_narrow(fitted, farms, tmp_path):
    inputs = {"model": fitted[0] / "model.safetensors", "id_field": "zone_id", "years": "2021-2024"}
    api.predict_yield(**inputs, series=farms["series"], as_of="06-10", out=tmp_path / "named")
    cut = changed(farms["series"], tmp_path / "cut.csv", lambda t: t.query("day < 161"))
    result = api.predict_yield(**inputs, series=cut, out=tmp_path / "cut")
    june = predictions(tmp_path / "named")
    final = predictions(fitted[0])
    assert june[["predicted", "high"]].equals(predictions(tmp_path / "cut")[["predicted", "high"]])
    assert "as of 9 June" in result["summary"]
    assert june.eval("high - low").mean() > 1.3 * final.eval("high - low").mean()
    assert final.eval("high - low").round(3).nunique() > 32

    season = pd.read_csv(fitted[0] / "through_season.csv").query("level == 'zone' and as_of == '06-09'")
    assert season["predicted"].to_numpy() == pytest.approx(june["predicted"], rel=1e-5)
    backtest = fitted[1]["forecast"]["backtest"]
    assert backtest["beats_trend_from"]
    assert backtest["trend_rmse"] > backtest["dates"][2]["rmse"] > 1.3 * backtest["dates"][-1]["rmse"]


def test_a_season_beyond_all_experience_is_named_and_gets_wide_intervals(fitted, farms, tmp_path):
    def drought(table):
        summer = (table["year"] == 2024) & table["day"].between(170, 230)
        return table.assign(temperature_c=table["temperature_c"] + 7 * summer)

    series = changed(farms["series"], tmp_path / "s.csv", drought)
    result = api.predict_yield(
        model=fitted[0] / "model.safetensors", series=series, id_field="zone_id", out=tmp_path
    )
    ordinary = predictions(fitted[0]).query("year == 2024")
    assert "2024 season lies outside all experience" in result["summary"]
    assert "outside all experience" in (tmp_path / "bulletin.html").read_text(encoding="utf-8")
    assert not any(year["beyond_experience"] for year in fitted[1]["forecast"]["years"])
    assert predictions(tmp_path).eval("high - low").mean() > 2 * ordinary.eval("high - low").mean()


def test_totals_weigh_zones_by_area_and_their_errors_do_not_cancel(farms, tmp_path):
    def with_areas(table):
        return table.assign(
            harvest_area=table["zone_id"] * (table["year"] - 2000),
            state=np.where(table["zone_id"] <= 8, "<North>", "South"),
        )

    yields = changed(farms["yields"], tmp_path / "y.csv", with_areas)
    api.train_yield(**farms | {"yields": yields, "test_years": "2024"}, **QUICK, unit="t/ha", out=tmp_path)
    north = predictions(tmp_path).astype({"id": int}).query("id <= 8")
    total = pd.read_csv(tmp_path / "totals.csv").set_index("name").loc["<North>"]
    assert total["area"] == 24 * north["id"].sum()
    assert total["production"] == pytest.approx(24 * north["id"] @ north["predicted"], rel=1e-6)
    assert total["observed"] == pytest.approx(np.average(north["observed"], weights=north["id"]))
    margins = north.eval("high - predicted") * north["id"] / north["id"].sum()
    assert 1.3 * np.linalg.norm(margins) < total["high"] - total["predicted"] < margins.sum()
    page = (tmp_path / "bulletin.html").read_text(encoding="utf-8")
    assert "&lt;North&gt;" in page
    assert "Yield in t/ha" in page
    assert scores_of(tmp_path).query("partitioning == 'synthetic_zones'")["score_high"].isna().all()


def test_neither_the_target_yields_nor_what_follows_the_as_of_date_has_any_effect(farms, tmp_path):
    settings = QUICK | {"method": "fair"}
    api.train_yield(**farms, **settings, shift="reweight", as_of="7-15", out=tmp_path / "a")
    series = changed(
        farms["series"],
        tmp_path / "s.csv",
        lambda t: t.assign(rain_mm=t["rain_mm"].where((t["day"] < 190) | (t["year"] < 2021), 999)),
    )
    yields = changed(farms["yields"], tmp_path / "y.csv", lambda t: t.query("year < 2021"))
    report = api.train_yield(
        **farms | {"series": series, "yields": yields},
        **settings,
        shift="reweight",
        as_of="07-15",
        out=tmp_path / "b",
    )
    assert predictions(tmp_path / "a")["predicted"].equals(predictions(tmp_path / "b")["predicted"])
    assert report["forecast"]["scored_on"] == "held-out training years"


def by_phase(table):
    phase = pd.cut(table.pop("day"), [0, 170, 230, 366], labels=["Vegetative", "Flowering", "Ripening"])
    return table.groupby(["zone_id", "year", phase.rename("stage")], observed=True).mean().reset_index()


@pytest.mark.parametrize(
    ("change", "as_of", "best_share"),
    [
        (by_phase, "flowering", 0.75),
        (lambda t: t.drop(columns="day").groupby(["zone_id", "year"]).mean().reset_index(), None, 0.9),
        (lambda t: t.query("zone_id == 1"), None, 1),
        (lambda t: t.assign(rain_mm=1, temperature_c=t["zone_id"]), "07-31", 1.05),
    ],
    ids=["phases", "a row a season", "one zone", "nothing varies"],
)
def test_drivers_of_every_shape_train_and_predict_again(farms, tmp_path, change, as_of, best_share):
    series = changed(farms["series"], tmp_path / "s.csv", change)
    out = tmp_path / "out"
    report = api.train_yield(**farms | {"series": series}, **QUICK | {"method": "fair"}, as_of=as_of, out=out)
    assert report["overall"] < best_share * report["forecast"]["pooled_trend"]["overall"]
    api.predict_yield(
        model=out / "model.safetensors", series=series, id_field="zone_id", years="2021-24", out=tmp_path
    )
    assert predictions(tmp_path)["high"].to_numpy() == pytest.approx(predictions(out)["high"], rel=1e-5)


def test_a_zone_whose_season_has_not_begun_gets_the_trend_and_a_wide_interval(farms, tmp_path):
    later = 80 * (np.arange(1, 17) == 1)
    pd.DataFrame({"zone_id": range(1, 17), "sos": 95 + later, "eos": 275 + later}).to_csv(
        tmp_path / "c.csv", index=False
    )
    series = changed(
        farms["series"], tmp_path / "s.csv", lambda t: t.assign(day=t["day"] + later[t["zone_id"] - 1])
    )
    options = {"series": series, "calendar": tmp_path / "c.csv", "as_of": "06-24"}
    api.train_yield(**farms | options, **QUICK, out=tmp_path / "out")
    table = predictions(tmp_path / "out").assign(
        size=lambda t: t["departure"].abs(), width=lambda t: t["high"] - t["low"]
    )
    by_zone = table.groupby("id")[["size", "width"]].mean()
    assert by_zone["size"].idxmin() == "1"
    assert by_zone.loc["1", "width"] > by_zone["width"].median()


def test_no_polygons_are_needed_and_unmatched_zones_are_listed(farms, tmp_path):
    series = changed(farms["series"], tmp_path / "s.csv", lambda t: t.replace({"zone_id": {16: 99}}))
    report = api.train_yield(**farms | {"zones": None, "series": series}, **QUICK, out=tmp_path / "out")
    assert any("no drivers" in note and note.endswith(": 16.") for note in report["notes"])
    assert any("no past yields" in note and note.endswith(": 99.") for note in report["notes"])
    assert scores_of(tmp_path / "out")["score"].notna().sum() == 15
    assert report["p_value"] is None


@pytest.mark.parametrize(
    ("physics", "shift", "method", "depth"),
    [
        ("sim-ptr", "da", "adl", 1),
        ("sim-inp", "self-training", "referee", 0),
        ("pretrain", "none", "dro", 1),
        ("pg-an", "reweight", "reg", 0),
    ],
)
def test_physics_shift_and_fairness_combine(farms, tmp_path, physics, shift, method, depth):
    series = changed(farms["series"], tmp_path / "s.csv", lambda t: t.assign(GPP=np.sqrt(t["rain_mm"])))
    simulated = pd.read_csv(series).assign(
        Ra=lambda t: -0.4 * t["GPP"], Rh=-1.0, NEE=lambda t: 1 - 0.6 * t["GPP"]
    )
    simulated["yield"] = (
        simulated["GPP"]
        .where(simulated["day"].between(170, 230), 0)
        .groupby([simulated["zone_id"], simulated["year"]])
        .cumsum()
    )
    simulated.drop(columns=["rain_mm", "temperature_c"]).to_csv(tmp_path / "sim.csv", index=False)
    choices = {
        "physics": physics,
        "shift": shift,
        "method": method,
        "depth": depth,
        "simulation": tmp_path / "sim.csv",
    }
    report = api.train_yield(**farms | {"series": series}, **QUICK | choices, out=tmp_path / "out")
    assert report["overall"] < report["forecast"]["trend"]["overall"]
    assert report["forecast"]["parts"][0].startswith(f"Physics: {physics}")
    assert ("target years' drivers" in report["forecast"]["parts"][-1]) == (shift != "none")
    api.predict_yield(
        model=tmp_path / "out" / "model.safetensors",
        series=series,
        id_field="zone_id",
        years="2021-2024",
        out=tmp_path,
    )
    assert predictions(tmp_path)["predicted"].to_numpy() == pytest.approx(
        predictions(tmp_path / "out")["predicted"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_years": "2030"}, "0% of the usual drivers for 2030"),
        ({"test_years": "soon"}, "Write years as"),
        ({"as_of": "31-07"}, "the month and the day"),
        ({"train_years": "2001-2002"}, "Only 2 year"),
        ({"physics": "pg-an"}, "needs a table of simulator output"),
        ({"step": 7}, "a row only every 16"),
        ({"as_of": "03-01"}, "first drivers are complete only on 22 April"),
        ({"exclude": "rian_mm"}, "--exclude names 'rian_mm'"),
        ({"region_field": "state"}, "neither the zones nor the yields"),
        ({"test_years": "2001", "as_of": "07-31"}, "no yields to learn from before 2001"),
    ],
)
def test_refusals(farms, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        api.train_yield(**farms | options, out=tmp_path)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_yield_model_of_each_format_still_predicts_as_it_did(tmp_path, version):
    stored = Path(__file__).parents[2] / "stored"
    api.predict_yield(
        model=stored / f"yield-{version}.safetensors",
        series=stored / "yield-1-series.csv",
        id_field="zone_id",
        out=tmp_path,
    )
    assert predictions(tmp_path)["predicted"].to_numpy() == pytest.approx(
        pd.read_csv(stored / f"yield-{version}-predictions.csv")["predicted"], rel=1e-4
    )
