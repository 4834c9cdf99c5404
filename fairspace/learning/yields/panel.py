"""The drivers of some zones in some years."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Panel:
    """A sample is one zone's season. Gaps are NaN."""

    zone: np.ndarray
    year: np.ndarray
    series: np.ndarray  # Samples by periods by variables.
    fixed: np.ndarray  # Samples by variables.

    def __len__(self) -> int:
        return len(self.zone)

    def __getitem__(self, rows: np.ndarray | slice) -> Panel:
        return Panel(self.zone[rows], self.year[rows], self.series[rows], self.fixed[rows])

    @property
    def periods(self) -> int:
        return self.series.shape[1]

    def until(self, seen: np.ndarray | int) -> Panel:
        """As it stands when only the first `seen` periods, of all samples or of each, have passed."""
        passed = np.arange(self.periods) < np.reshape(seen, (-1, 1))
        return replace(self, series=np.where(passed[..., None], self.series, np.float32(np.nan)))
