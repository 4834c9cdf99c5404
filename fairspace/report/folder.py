"""The one publishing step of every command that assesses a model: scores.gpkg, report.json and report.html."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..assess.assessment import Assessment
from ..assess.results import FILES, write_all
from ..progress import Progress
from ..publish import refuse_overwriting, staged
from .run import Run


@contextmanager
def results_folder(run: Run, others: Sequence[str] = ()) -> Iterator[ResultsFolder]:
    """A staging folder for the run. `others` names every further file that its command can write."""
    names = (*FILES, *others)
    refuse_overwriting(run.inputs, [run.out / name for name in names])
    with staged(run.out, names) as path:
        yield ResultsFolder(path, run)


@dataclass(frozen=True)
class ResultsFolder:
    """Files written to `path` take their place together, once the run has succeeded."""

    path: Path
    run: Run

    def publish(
        self,
        assessment: Assessment,
        progress: Progress,
        *,
        section: Any = None,
        layers: Mapping[str, pd.DataFrame] | None = None,
        classified: str | Path | None = None,
    ) -> dict[str, Any]:
        """Write the results, and return the content of report.json.

        `section` is the command's own dataclass, whose fields become keys of report.json. `layers` join
        scores.gpkg. `classified` is the map that was assessed, if there is one.
        """
        extra = asdict(section) if section else {}
        run = self.run
        return write_all(self.path, run.command, run.options, run.repeat, assessment, extra, progress, layers)
