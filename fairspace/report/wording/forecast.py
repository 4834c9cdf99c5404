"""A yield forecast in plain sentences."""

from __future__ import annotations

from ...assess.forecast import ALL_ZONES, Backtest, Bulletin, ForecastFigures, ForecastSummary, TargetYear
from .phrases import counted, figure, known, percent

LEVEL_WITH = 0.02  # A smaller share of the trend's RMSE is no difference.


def conclusions(summary: ForecastSummary) -> list[str]:
    """For the opening of the report."""
    forecast = summary.forecast
    sentences = [against_trend(forecast), *(warning for year in forecast.years for warning in warnings(year))]
    sentences.append(from_when(forecast.backtest))
    if not forecast.has_places:
        sentences.append(
            "Without the zones' polygons, an uneven model cannot be told from one year's weather, so no p-value "
            "is given."
        )
    return sentences


def against_trend(forecast: ForecastFigures) -> str:
    """Against the better of the two trends."""
    trend = min(forecast.trend.overall, forecast.pooled_trend.overall)
    gain = 1 - forecast.model.overall / max(trend, 1e-12)
    figures = f"its RMSE is {figure(forecast.model.overall)}, and the trend's {figure(trend)}"
    if gain < 0:
        return f"The model loses to the trend on {forecast.scored_on}: {figures}."
    if gain < LEVEL_WITH:
        return f"The model is no better than the trend on {forecast.scored_on}: {figures}."
    return f"The model beats the trend by {percent(gain)} on {forecast.scored_on}: {figures}."


def from_when(backtest: Backtest) -> str:
    years = counted(len(backtest.years), "training year")
    if backtest.beats_trend_from is None:
        return f"In the backtest of {years} the model did not beat the trend clearly and in most years, even at harvest."
    return f"In the backtest of {years} the model beat the trend from {backtest.beats_trend_from}."


def warnings(year: TargetYear) -> list[str]:
    if year.beyond_experience:
        return [
            f"The {year.year} season lies outside all experience: it is more unusual than any year that the model "
            "learnt from. The forecast is an extrapolation, and its intervals are wider for it."
        ]
    if year.zones_beyond_experience >= max(year.zones / 20, 1):
        return [
            f"In {year.zones_beyond_experience:,} of {counted(year.zones, 'zone')} the {year.year} season lies "
            "outside all experience, and the intervals there are wider for it."
        ]
    return []


def when(year: TargetYear) -> str:
    return (
        f"{year.year}, at the end of the season"
        if year.is_complete
        else f"{year.year}, as of {year.in_words}"
    )


def outlook(bulletin: Bulletin) -> list[str]:
    """The latest year's forecast for the whole, and how far to trust it."""
    year = bulletin.years[-1]
    totals = bulletin.totals
    whole = totals[(totals["level"] == ALL_ZONES) & (totals["year"] == year.year)].iloc[-1]
    what = "the yield" if known(whole["area"]) else "the plain mean of the yields"
    unit = f" {bulletin.unit}" if bulletin.unit else ""
    side = "below" if whole["departure"] < 0 else "above"
    sentences = [
        f"For {when(year)}, {what} of {counted(whole['zones'], 'zone')} is forecast at "
        f"{amount(whole['predicted'])}{unit} (90% interval {amount(whole['low'])} to {amount(whole['high'])}), "
        f"{abs(whole['departure_percent']):.1f}% {side} the trend.",
        *warnings(year),
    ]
    if backtest := bulletin.backtest:
        sentences.append(from_when(backtest))
        if not year.held_out_rmse < (1 - LEVEL_WITH) * backtest.trend_rmse:
            sentences.append(
                "On this date it was no better than the trend, so read the forecast as the trend."
            )
    return sentences


def amount(value: float) -> str:
    """To three or four figures, as a bulletin prints yields."""
    if not known(value):
        return "n/a"
    return f"{value:,.{2 if abs(value) < 20 else 1 if abs(value) < 1000 else 0}f}"


def large_amount(value: float) -> str:
    """Areas and production, whose last digits would mean nothing."""
    return f"{value / 1e6:,.{2 if value < 1e8 else 0}f} million" if value >= 1e6 else f"{value:,.0f}"
