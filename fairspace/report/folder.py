"""The one publishing step of every command that assesses a model: scores.gpkg, report.json and report.html."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from .. import __version__
from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.layers import styles_of, write_local_score
from ..assess.records import as_json
from ..assess.results import Results
from ..io.geopackage import write_layers
from ..io.tables import write_table
from ..progress import Progress
from ..publish import refuse_overwriting, staged
from .page import render_page
from .run import Run
from .wording.opening import Names, Opening, Section, summary

FILES = ("scores.gpkg", "report.json", "report.html")
AREAS = "areas.csv"
LOCAL_SCORE = "local_score.tif"
NOT_FOR_YIELDS = (AREAS, LOCAL_SCORE, "local_score.qml")


@contextmanager
def results_folder(
    run: Run, others: Sequence[str] = (), sometimes: Sequence[str] = ()
) -> Iterator[ResultsFolder]:
    """A staging folder for the run. Its command also writes the files `others`, and may write `sometimes`."""
    sure = [*FILES, *others, *(() if run.command == "yield" else NOT_FOR_YIELDS)]
    refuse_overwriting(run.inputs, [run.out / name for name in sure])
    with staged(run.out, [*sure, *sometimes]) as path:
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
        section: Section | None = None,
        layers: Mapping[str, pd.DataFrame] | None = None,
        classified: str | Path | None = None,
    ) -> dict[str, Any]:
        """Write the results, and return the content of report.json.

        `section` is the command's own record, whose fields become keys of report.json. `layers` join
        scores.gpkg. `classified` is the map that was assessed; one in this folder need not exist.
        """
        progress = progress.part(0, 1, "Assessing")
        progress.reach(0)
        by_zone = self.run.command == "yield"
        results = Results.of(
            assessment, progress.part(0, 0.8), classified=self._source(classified), by_zone=by_zone
        )
        self._write_layers({**results.layers, **(layers or {})})
        if not by_zone:
            write_local_score(self.path / LOCAL_SCORE, assessment.model.blocks, assessment.lattice)
        names = self._names(assessment)
        report = self._report(results, section, names, progress.messages)
        page = render_page(report, results, section=section, names=names, folder=self.path)
        (self.path / "report.json").write_text(
            json.dumps(report, indent=1, ensure_ascii=False), encoding="utf-8"
        )
        (self.path / "report.html").write_text(page, encoding="utf-8")
        progress.reach(1)
        return report

    def _source(self, raster: str | Path | None) -> str | None:
        unwritten = raster is None or (Path(raster).parent == self.path and not Path(raster).exists())
        return None if unwritten else str(raster)

    def _names(self, assessment: Assessment) -> Names:
        """Audited maps keep the user's names, in quotation marks."""
        if self.run.command == "audit":
            return Names(model=f'"{assessment.names[MODEL]}"', base=f'"{assessment.names.get(BASE)}"')
        if self.run.command == "probe":
            return Names(model="the probe", base="the honest model")
        is_fair = self.run.options["method"] == "fair"
        return Names(model="the fair model" if is_fair else "this model", base="the base model")

    def _write_layers(self, layers: Mapping[str, pd.DataFrame]) -> None:
        write_layers(self.path / "scores.gpkg", layers, styles_of(layers))
        if "areas" in layers:
            write_table(self.path / AREAS, layers["areas"])

    def _report(
        self, results: Results, section: Section | None, names: Names, notes: list[str]
    ) -> dict[str, Any]:
        opening = Opening.of(results, section)
        return {
            **as_json(results.findings),
            **(as_json(section) or {}),
            "command": self.run.command,
            "version": __version__,
            "options": as_json(self.run.options),
            "notes": list(notes),
            "repeat": self.run.repeat,
            **as_json(opening),
            "finding": opening.finding,
            "summary": summary(opening, results, names),
        }
