import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pytest
from scenes import scores_of

from fairspace.assess.layers import style_rows
from fairspace.styles import Scale, score_style, zone_style

STORED = Path(__file__).parents[2] / "stored" / "scores-0.2.0.gpkg"


def drawn_rules(qml):
    """Each rule that has a symbol: its label and its filter."""
    rules = ElementTree.fromstring(qml).iter("rule")
    return {rule.get("label"): rule.get("filter") for rule in rules if rule.get("symbol")}


def matches(path, layer, condition):
    """QGIS's filters are plain SQL, so SQLite can say which rows they draw."""
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        return [label for (label,) in database.execute(f"SELECT label FROM {layer} WHERE {condition}")]


def test_the_zones_legend_is_short_names_the_score_and_marks_the_flagged_zone(counties):
    styles = scores_of(counties.out, "layer_styles").query("f_table_name == 'zones' and useAsDefault")
    qml = styles["styleQML"].item()
    drawn = {
        label: matches(counties.out / "scores.gpkg", "zones", rule)
        for label, rule in drawn_rules(qml).items()
    }
    assert len(drawn) == 9
    assert drawn.pop("▼ significantly worse") == ["Towner"]
    assert drawn["not assessed"] == ["Traill"]
    assert sorted(name for names in drawn.values() for name in names) == [
        "Eddy",
        "Griggs",
        "Steele",
        "Towner",
        "Traill",
    ]
    assert ElementTree.fromstring(qml).find(".//rule").get("label") == "Weighted F1"


@pytest.mark.parametrize("style", [score_style, zone_style])
@pytest.mark.parametrize("view", ["score", "base_score", "change"])
def test_a_stored_layer_of_0_2_0_is_drawn_whole_from_its_own_fields(style, view):
    layer = gpd.read_file(STORED, layer="scores")
    qml = style(style_rows(layer), view)
    classes = [rule for label, rule in drawn_rules(qml).items() if "worse" not in label]
    assert sum(len(matches(STORED, "scores", rule)) for rule in classes) == len(layer)
    assert "coverage&quot;" not in qml
    assert "why," not in qml


@pytest.mark.parametrize("seed", range(5))
def test_the_page_and_qgis_put_a_value_in_the_same_class(seed):
    values = np.random.default_rng(seed).uniform(0.3, 1, 40).round(2).tolist()
    scale = Scale.of([{"score": value, "score_name": "accuracy"} for value in values], "score")
    for value in values:
        held = [
            eval(rule.replace('"v"', repr(value)).replace("AND", "and")) for rule in scale.conditions("v")
        ]
        assert [colour for colour, is_held in zip(scale.colours, held) if is_held] == [scale.colour(value)]


def test_a_fixed_scale_has_the_ends_that_were_asked_for():
    labels = [label for label, _ in Scale.between(0.5, 0.9).entries()]
    assert (labels[0], labels[1], labels[-1]) == ("under 0.5", "0.5 to 0.58", "0.9 or more")
    assert Scale.between(5, 15, higher_is_better=False).colour(1) == Scale.between(0.5, 0.9).colour(1)
