"""`fairspace probe`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..assess.counting import BASE, MODEL
from ..assess.results import result_folder, write_results
from ..classify.mapping import RASTERS, Mapper
from ..classify.study import Site, Study
from ..learning import location
from ..learning.loop import Fit
from ..learning.methods import Stage
from ..learning.modelfile import MODEL_FILE, save_classifier
from ..learning.networks import Network
from ..learning.probes.aim import Aim
from ..learning.probes.chapter import AdversaryProbe, PartitioningProbe, PartitionProbe, RegulariserProbe
from ..learning.probes.strongest import StrongestProbe
from ..learning.strategy import Strategy
from ..learning.trainer import StageResult, Trainer
from ..options.probe import ProbeOptions
from ..probe.target import check_aim, read_aim, with_target
from ..probe.verdict import probe_findings
from ..progress import Progress
from ..space.splits import TRAIN, VALIDATION

DEFAULT_ALPHA = 0.02
WARNING = "DELIBERATELY BIASED: this comes from a bias probe, and is for testing a fairness check only."
# The numbers of protected partitionings at which a hidden probe is repeated, besides all of them.
CURVE = (0, 1, 2, 4)


def run(options: ProbeOptions, progress: Progress) -> dict[str, Any]:
    with result_folder(options, (MODEL_FILE, *RASTERS)) as folder:
        progress.say(WARNING)
        study, aim = prepare(options, progress.part(0, 0.06))
        site, protected = study.site, len(study.site.partitionings.reported) - 1
        counts = (
            [count for count in CURVE if count < protected and not options.no_curve] + [protected]
            if options.hide
            else [0]
        )
        halfway = 0.06 + 0.74 * 2 / (2 + 1.5 * len(counts))
        trainer = study.trainer(
            study.task(study.collected.roles == TRAIN, study.collected.roles == VALIDATION)
        )
        steps = train_base_with_all_inputs(study, trainer, progress.part(0.06, halfway))
        models = {BASE: study.classifiers(steps)[steps[-1].name]}
        for count, part in progress.part(halfway, 0.8).each(counts):
            strategy = strategy_for(options, aim, count, study.collected.tested)
            result = train_probe(trainer, steps[-1].network, strategy, count, options, part)
            step = StageResult("probe", result.network or steps[-1].network, "", result)
            models[str(count)] = study.classifiers([*steps, step])["probe"]
        limited = (
            result.network is None
            or (result.retreated and bool(aim.relabel))
            or (isinstance(strategy, StrongestProbe) and strategy.limited_by_budget)
        )
        if limited:
            progress.say(
                "The target is too large for the accuracy budget, so this is the best model inside the budget."
            )
        about = {"method": f"probe ({options.method})", "warning": WARNING}
        models[MODEL] = models[str(counts[-1])] = study.described(models[str(counts[-1])], about)
        save_classifier(folder / MODEL_FILE, models[MODEL])
        mapper = Mapper(
            site.scene,
            site.holdout,
            site.partitionings,
            study.view.on(site.preparer),
            models,
            [],
            compare=True,
        )
        assessment = mapper.run(folder, options.score, progress.part(0.8, 0.93, "Mapping"))
        probe = probe_findings(assessment, aim, study.collected.legend, counts)
        probe |= {"hidden": options.hide, "alpha": alpha_of(options), "limited_by_budget": limited}
        stages = [{"name": "probe", "curve": [vars(check) for check in result.curve]}]
        extra = {"probe": probe, "warning": WARNING, "stages": stages, "device": site.device.type}
        return write_results(folder, "probe", options, assessment, extra, progress.part(0.93, 1))


def prepare(options: ProbeOptions, progress: Progress) -> tuple[Study, Aim]:
    site = with_target(Site.open(options, progress.part(0, 0.4)), options)
    aim = read_aim(options, site.partitionings.reported[0], site.holdout.survey.legend)
    study = Study.of(site, site.view(True, progress), progress.part(0.4, 1))
    return study, check_aim(aim, study, options)


def train_base_with_all_inputs(study: Study, trainer: Trainer, progress: Progress) -> list[StageResult]:
    """The budget counts from a model that has every input the probe has, so that gain cannot pay for bias."""
    inputs = {
        "neighbourhood": (study.optional_neighbourhood, 0),
        "location": (0, location.WIDTH * bool(study.view.frame)),
    }
    steps = [trainer.train_base(progress.part(0, 0.4))]
    for name, part in progress.part(0.4, 1).each([name for name, widths in inputs.items() if any(widths)]):
        result = trainer.train(
            Stage(name, Strategy(), 0.75, None, *inputs[name]), steps[-1].network, steps[0].network, part
        )
        steps.append(StageResult(name, result.network or steps[-1].network, "", result))
    return steps


def alpha_of(options: ProbeOptions) -> float:
    return DEFAULT_ALPHA if options.alpha is None else options.alpha


def strategy_for(options: ProbeOptions, aim: Aim, protected: int, tested: np.ndarray) -> Strategy:
    if options.method == "strongest":
        return StrongestProbe(aim, alpha_of(options), tested)
    if options.method in ("reg", "adl"):
        penalty = RegulariserProbe if options.method == "reg" else AdversaryProbe
        return penalty(options.strength, [-1] + [1] * protected)
    if aim.partitions:
        return PartitionProbe(aim, options.strength, ascent=options.method == "ascent")
    return PartitioningProbe(aim, options.strength)


def train_probe(
    trainer: Trainer,
    base: Network,
    strategy: Strategy,
    protected: int,
    options: ProbeOptions,
    progress: Progress,
) -> Fit:
    """With the coarsest `protected` of the partitionings protected."""
    overlay = trainer.task.overlay
    coarsest = 1 + np.argsort(overlay.sizes[1:], kind="stable")[:protected]
    task = replace(trainer.task, overlay=overlay.select([0, *coarsest.tolist()]))
    # At the full rate the noise of training alone would use up much of the budget.
    gentler = replace(options, learning_rate=options.learning_rate * 0.5)
    return replace(trainer, task=task, options=gentler).train(
        Stage("probe", strategy, 1.5, alpha_of(options)), base, base, progress
    )
