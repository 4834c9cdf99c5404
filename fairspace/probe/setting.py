"""The labelled scene that probes are tried on, with its honest model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.partitionings import PartitioningSet
from ..classify.assembly import Assembler
from ..classify.mapping.lastpass import map_and_assess
from ..classify.mapping.scoring import WindowScorer
from ..classify.preparation import Preparation
from ..labels.prepare import LabelledScene
from ..learning.classifier import Classifier
from ..learning.device import preparing_device
from ..learning.stages.stage import StageResult
from ..progress import Progress
from .attack import Attack, Biased

WARNING = "DELIBERATELY BIASED: this comes from a bias probe, and is for testing a fairness check only."


@dataclass(frozen=True)
class Probed:
    """The classifiers: BASE, MODEL, and one for each number of protected partitionings. `last` is MODEL's training."""

    classifiers: dict[str, Classifier]
    last: Biased


@dataclass(frozen=True)
class ProbeSetting:
    """Any number of attacks can start from it."""

    labelled: LabelledScene
    partitionings: PartitioningSet
    prepared: Preparation
    honest: list[StageResult]
    seed: int

    def attack(
        self, attack: Attack, counts: Sequence[int], about: dict[str, Any], progress: Progress
    ) -> Probed:
        assembler = Assembler(self.labelled, self.prepared)
        start = self.honest[-1]
        classifiers = {BASE: assembler.classifiers(self.honest)[start.name]}
        for count, part in progress.each(counts):
            biased = attack.train(self.prepared, start.best, protected=count, seed=self.seed, progress=part)
            classifiers[str(count)] = assembler.classifiers([*self.honest, biased.result])["probe"]
        about = about | {"method": f"probe ({attack.method})", "warning": WARNING}
        last = classifiers[str(counts[-1])]
        classifiers[MODEL] = assembler.finished(last, biased.result, self.prepared.task.validator, about)
        return Probed(classifiers, last=biased)

    def assess(
        self, classifiers: Mapping[str, Classifier], folder: Path, score: str, progress: Progress
    ) -> Assessment:
        recipe = self.prepared.recipe.on(preparing_device(self.prepared.base.device))
        scorer = WindowScorer(self.labelled, self.partitionings, recipe, final=classifiers, compare=True)
        return map_and_assess(scorer, folder, score=score, progress=progress)
