"""A yield model with all that it needs to read new tables and to write a bulletin. This is what is saved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from ..assess.forecast import Backtest, BacktestDate
from ..assess.records import as_json
from ..errors import InputError
from ..io.yieldtables import Drivers
from ..io.yieldtables.keys import zone_keys
from ..learning.yields.model import YieldModel
from ..learning.yields.storage import load_model, save_model
from ..progress import Progress
from .inputs.targets import TargetYears, target_years
from .inputs.units import require_same_units
from .seasons.calendar import Calendar
from .seasons.layout import Layout


@dataclass(frozen=True)
class Forecaster:
    """Zones are places among `ids`."""

    model: YieldModel
    calendar: Calendar
    ids: pd.Index
    spellings: list[str]
    cover: np.ndarray  # Per period: the share of the variables that a training sample usually has.
    yield_name: str = "yield"
    unit: str = ""
    areas: pd.Series | None = None  # The latest of each zone.
    regions: dict[str, list[str]] = field(default_factory=dict)
    backtest: Backtest | None = None

    def targets(
        self, tables: Sequence[Drivers], years: list[int] | None, as_of: str | None, progress: Progress
    ) -> TargetYears:
        """By default the latest year of the drivers, as of the model's own date."""
        calendar = self.calendar
        if calendar.one_date and as_of and calendar.name(int(calendar.day_of(as_of))) != calendar.as_of:
            raise InputError(
                f"--as-of is {as_of}, but this model is from an earlier release and serves only "
                f"{calendar.as_of or 'the whole season'}. Train it again to forecast on any date."
            )
        if calendar.as_of and not as_of and not calendar.one_date:
            progress.say(
                f"The model was trained as of {calendar.as_of}. Give --as-of to forecast on another date."
            )
        layout = Layout.of(calendar, tables, self.ids)
        found = target_years(layout, years, as_of or calendar.as_of, self.cover, progress)
        require_same_units(found, self.model.predictor.scaling, calendar)
        return found

    def save(self, path: Path, physics: str, options: dict[str, Any]) -> None:
        about = {
            "ids": self.ids.tolist(),
            "spellings": self.spellings,
            "calendar": asdict(self.calendar),
            "cover": self.cover,
            "yield_name": self.yield_name,
            "unit": self.unit,
            "areas": None if self.areas is None else self.areas.to_numpy(),
            "regions": self.regions,
            "backtest": self.backtest,
            "physics": physics,
            "options": options,
        }
        save_model(path, self.model, as_json(about))

    @classmethod
    def load(cls, path: str, device: torch.device) -> Forecaster:
        model, about = load_model(path, device)
        calendar = Calendar.from_stored(about["calendar"])
        ids = pd.Index(_as_keys(about["ids"]), name="id")
        return cls(
            model=model,
            calendar=calendar,
            ids=ids,
            spellings=about["spellings"],
            cover=np.broadcast_to(about["cover"], len(calendar.periods)),
            yield_name=about.get("yield_name", "yield"),
            unit=about.get("unit", ""),
            areas=pd.Series(about["areas"], ids, dtype=float) if about.get("areas") else None,
            regions=about.get("regions", {}),
            backtest=_backtest(about["backtest"]) if "backtest" in about else None,
        )


def _as_keys(ids: list[str]) -> list[str]:
    """Earlier formats tidied identifiers less. Those that would now clash stay as they are."""
    keys = zone_keys(pd.Series(ids))
    return list(keys.mask(keys.duplicated(keep=False) | keys.isna(), pd.Series(ids)))


def _backtest(stored: dict[str, Any]) -> Backtest:
    return replace(Backtest(**stored), dates=[BacktestDate(**date) for date in stored["dates"]])
