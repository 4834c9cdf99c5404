import re
from types import SimpleNamespace

import pytest
from scenes import scores_of

from fairspace.report.plots import cost_of_parity


def test_the_opening_splits_the_gain_in_the_users_zones_by_its_cause(trained):
    report = trained.report
    [sentence] = [one for one in report["conclusions"] if one.startswith("Against the base model")]
    zones = scores_of(trained.out, "zones")
    weakest = 100 * (zones["score"].min() - zones["base_score"].min())
    assert f"gains {100 * (report['overall'] - report['base']['overall']):.1f} points overall" in sentence
    assert f"its weakest zone gains {weakest:.1f} points" in sentence
    parts = [float(part) for part in re.findall(r"([-+][\d.]+) in the weakest zone", sentence)]
    if report["gain"]["fairness"]["overall"]:
        assert sum(parts) == pytest.approx(weakest, abs=0.11)
    else:
        assert "All of that comes from the inputs" in sentence
    assert "What more parity costs" in (trained.out / "report.html").read_text(encoding="utf-8")


def test_the_trade_is_plotted_in_points_from_its_first_step():
    steps = [
        SimpleNamespace(strength=0, overall=0.80, worst=0.60, spread=0.05, chosen=False),
        SimpleNamespace(strength=0.5, overall=0.79, worst=0.64, spread=0.04, chosen=True),
        SimpleNamespace(strength=1, overall=0.76, worst=0.62, spread=0.03, chosen=False),
    ]
    drawn = cost_of_parity(steps)
    height_of = {label: height for height, label in drawn.y_ticks}
    overall, weakest, _ = drawn.lines
    assert (overall.marks[0][1], overall.marks[2][1]) == (height_of["0"], height_of["-4"])
    assert weakest.marks[1] == [drawn.rule[0], height_of["4"]]
