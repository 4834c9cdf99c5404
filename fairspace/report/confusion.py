"""The confusion matrix at a size that fits a page."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

SHOWN_CLASSES = 12
OTHERS = "all others"


@dataclass(frozen=True)
class Matrix:
    """Rows are the map's classes, and columns the reference's. Both follow `names`."""

    names: list[str]
    samples: list[list[int]]
    shares: list[list[float]]  # Weighted by the design; they sum to 1.

    @property
    def pooled(self) -> bool:
        """Whether the last class is many, which may be taken for each other."""
        return self.names[-1] == OTHERS

    @classmethod
    def of(cls, confusion: pd.DataFrame) -> Matrix:
        """From the long table. The largest classes come first, and the smallest are pooled."""
        as_true = confusion.groupby("reference_class")["share"].sum()
        as_mapped = confusion.groupby("map_class")["share"].sum()
        names = (
            as_true.add(as_mapped, fill_value=0).sort_values(ascending=False, kind="stable").index.tolist()
        )
        if len(names) > SHOWN_CLASSES + 1:
            names = [*names[:SHOWN_CLASSES], OTHERS]
        sides = [
            confusion[side].where(confusion[side].isin(names), OTHERS)
            for side in ("map_class", "reference_class")
        ]

        def laid_out(amount: str) -> pd.DataFrame:
            sums = confusion[amount].groupby(sides).sum().unstack(fill_value=0)
            return sums.reindex(index=names, columns=names, fill_value=0)

        return cls(
            names=names,
            samples=laid_out("samples").to_numpy().tolist(),
            shares=laid_out("share").to_numpy().tolist(),
        )
