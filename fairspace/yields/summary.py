"""What the report says of a trained yield model."""

from __future__ import annotations

import numpy as np

from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.forecast import (
    Bulletin,
    ForecastFigures,
    IntervalFigures,
    PeriodFigures,
    StageFigures,
)
from ..assess.headline import Headline
from ..learning.yields.intervals import COVERAGE
from ..learning.yields.model import Predictor
from ..learning.yields.networks.ensemble import Ensemble
from ..learning.yields.panel import Panel
from ..learning.yields.storage import NETWORKS
from ..learning.yields.training import Method, Trained
from .fitting import Fitted
from .inputs.panels import Panels
from .inputs.targets import TargetYears
from .scoring import POOLED_TREND, TREND
from .seasons.calendar import Calendar

MOST_SHOWN_SAMPLES = 400
MOST_SHOWN_SPANS = 27
PART_NAMES = {
    NETWORKS: "the networks",
    "budget": "the carbon budget",
    "regression": "the regression",
    "response": "the regional response",
}


def forecast_figures(
    fitted: Fitted,
    panels: Panels,
    assessment: Assessment,
    bulletin: Bulletin,
    *,
    method: Method,
    has_simulation: bool,
) -> ForecastFigures:
    trained = fitted.trained
    audits = assessment.audits
    table = bulletin.predictions
    inside = table["observed"].between(table["low"], table["high"])[table["observed"].notna()]
    return ForecastFigures(
        model=Headline.of(audits[MODEL], audits[BASE]),
        trend=Headline.of(audits[TREND], audits[BASE]),
        pooled_trend=Headline.of(audits[POOLED_TREND], audits[BASE]),
        scored_on="the target years" if len(inside) else "held-out training years",
        has_places=fitted.data.places is not None,
        season=bulletin.season,
        years=bulletin.years,
        interval=IntervalFigures(
            COVERAGE, (table["high"] - table["predicted"]).mean(), coverage=inside.mean()
        ),
        backtest=fitted.backtest,
        attention=_period_figures(trained.model.predictor, panels.targets, panels.training.calendar),
        physics=trained.physics,
        parts=_parts_in_words(trained, method, has_simulation=has_simulation, later_years=panels.looks_ahead),
        stages=[
            StageFigures(one.name, kept=not one.objection, reason=one.objection) for one in trained.choices
        ],
    )


def _period_figures(predictor: Predictor, targets: TargetYears, calendar: Calendar) -> list[PeriodFigures]:
    """For the periods that have passed."""
    some = slice(None, None, -(-len(targets.panel) // MOST_SHOWN_SAMPLES))
    panel = targets.panel[some]
    seen = targets.seen[some]
    networks = predictor.parts[NETWORKS]
    attention = (
        networks.attention(panel, predictor.scaling) if isinstance(networks, Ensemble) else np.empty(0)
    )
    influence = _influence(predictor, panel, seen)
    return [PeriodFigures(*figures) for figures in zip(calendar.first_days, attention, influence)]


def _influence(predictor: Predictor, panel: Panel, seen: np.ndarray) -> np.ndarray:
    """Each period's share of how far the predictions move when a span's drivers are made the usual ones."""
    predicted = predictor.predict(panel, seen)
    moved = np.zeros(max(seen.max(), 1))
    for span in np.array_split(np.arange(len(moved)), min(len(moved), MOST_SHOWN_SPANS)):
        usual = panel[np.arange(len(panel))]
        usual.series[:, span] = np.nan
        moved[span] = np.sqrt(np.mean((predictor.predict(usual, seen) - predicted) ** 2))
    return np.asarray(moved / max(moved.sum(), 1e-12))


def _parts_in_words(
    trained: Trained, method: Method, *, has_simulation: bool, later_years: bool
) -> list[str]:
    conserves = trained.physics == "pg-an" and "budget" in trained.blend.parts
    shares = {name: trained.blend.share_of(key) for key, name in PART_NAMES.items()}
    blend = ", ".join(f"{name} {share:.0%}" for name, share in shares.items() if share)
    users = [name for name, uses in ((method.shift, method.shift != "none"), ("pg-an", conserves)) if uses]
    if users:
        targets = f"Training used the target years' drivers ({', '.join(users)}), but none of their yields."
    else:
        targets = "Training used nothing from the target years."
    return [
        f"Physics: {trained.physics}{_physics_note(trained.physics, method.physics, has_simulation, conserves)}.",
        f"Shift between years: {method.shift}.",
        f"Fairness: {method.fairness}."
        + (
            f" The shares of the prediction at harvest: {blend}."
            if len(trained.blend.parts) > 1 and blend
            else ""
        ),
        targets + (" It used later years, which no real forecast could." if later_years else ""),
    ]


def _physics_note(used: str, asked: str, has_simulation: bool, conserves: bool) -> str:
    if not has_simulation:
        return ", since no simulation was given"
    if used == "none":
        return ", since held-out years did no better with the simulation" if asked == "auto" else ""
    if used != "pg-an":
        return ""
    return (
        ", with a carbon budget" if conserves else ", without a carbon budget, since the series have no GPP"
    )
