"""Numbers and lists as a sentence or a table shows them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

UNKNOWN = "n/a"
MOST_NAMES = 60


def known(value: Any) -> bool:
    return not pd.isna(value)


def figure(value: float | None, sign: str = "") -> str:
    if value is None or not known(value):
        return UNKNOWN
    return f"{value:{sign}.3f}" if abs(value) < 10 else f"{value:{sign},.1f}"


def signed(value: float | None) -> str:
    return figure(value, "+")


def whole(value: float | None) -> str:
    return f"{value:,.0f}" if known(value) else UNKNOWN


def percent(share: float | None) -> str:
    if share is None or not known(share):
        return UNKNOWN
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def interval(low: float, high: float) -> str:
    """To follow a score. Where all is labelled nothing is uncertain, and nothing is said."""
    return f" (95% interval {figure(low)} to {figure(high)})" if low < high else ""


def gap(difference: float, in_points: bool = True) -> str:
    """The size of a difference of scores. A point is 0.01 of a score that runs from 0 to 1."""
    return f"{abs(100 * difference):.1f} points" if in_points else figure(abs(difference))


def signed_points(difference: float) -> str:
    """Adding 0 turns the -0.0 of rounding into 0.0."""
    return f"{round(100 * difference, 1) + 0:+.1f}" if known(difference) else UNKNOWN


def roughly(amount: float, figures: int = 3) -> str:
    """To so many significant figures, since a sentence should claim no more."""
    return whole(float(f"{amount:.{figures}g}"))


def hectares(area: float) -> str:
    return f"{roughly(area)} ha" if area >= 10 else f"{area:.1f} ha"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def agree(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural


def listing(names: Iterable[str], most: int = MOST_NAMES) -> str:
    """Such as "A, B and C". Names that hold commas are set apart by semicolons."""
    shown = list(dict.fromkeys(names))
    if len(shown) > most:
        shown = [*shown[: most - 1], f"{len(shown) - most + 1:,} more"]
    separator = "; " if any("," in name for name in shown) else ", "
    if len(shown) < 2:
        return "".join(shown)
    last = " and " if separator == ", " else "; and "
    return separator.join(shown[:-1]) + last + shown[-1]


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
