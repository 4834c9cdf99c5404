"""Makes sure that a map and its reference mean the same by each class code."""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..errors import InputError
from ..fairness.tally import Tally
from ..io.classes import Recoding, name_key
from ..io.labels import ClassRaster, Labels
from ..legend import Legend
from ..progress import Progress


def codes_by_name(
    raster: ClassRaster, labels: Labels, names: dict[int, str]
) -> tuple[Recoding, dict[int, str]]:
    """The recoding that brings a map to the reference's codes, and the names of all classes after it."""
    own = {code: name for code, name in raster.legend.names.items() if name != str(code)}
    reference = {name_key(name): code for code, name in names.items()}
    shared = {code: reference[name_key(name)] for code, name in own.items() if name_key(name) in reference}
    if labels.is_text and not shared:
        raise InputError(
            f"The reference {labels.source} names its classes ({labels.legend.listing()}), but the map "
            f"{raster.source} has no such names. Choose a class field that holds the map's codes, or give the map "
            "an attribute table with the names."
        )
    merges = labels.recoding.merges_only().changes
    if not labels.is_text and all(names.get(code, "").casefold() == own[code].casefold() for code in shared):
        return Recoding(merges), own | names
    # Classes that only the map has get codes of their own.
    others = dict(zip(sorted(own.keys() - shared.keys()), range(max([*names, *own]) + 1, 2**31)))
    changes: dict[int, float] = {old: merges.get(new, new) for old, new in (shared | others).items()}
    return Recoding(changes), names | {new: own[old] for old, new in others.items()}


def check_codes_agree(
    tally: Tally, legend: Legend, predictions: str, reference: str, progress: Progress
) -> None:
    """Refuse predictions that would agree far better with the reference under other codes."""
    confusion = np.zeros((len(legend),) * 2)
    np.add.at(
        confusion,
        tuple(np.searchsorted(legend.codes, c) for c in (tally.truth, tally.predicted)),
        tally.count,
    )
    confusion /= confusion.sum()
    truths, guesses = confusion.sum(1), confusion.sum(0)
    rows, columns = linear_sum_assignment(confusion, maximize=True)
    agreement, possible = np.trace(confusion), confusion[rows, columns].sum()
    # With few units, some relabelling fits well by chance.
    margin = 0.2 + np.sqrt(len(legend) / len(np.unique(tally.unit))) / 2
    if not (truths * guesses).any() or possible - agreement > margin:
        best = np.argmax(confusion[rows, columns] * (rows != columns))
        mapped, true = (legend.name(legend.codes[at[best]]) for at in (columns, rows))
        raise InputError(
            f"The class codes of {predictions} do not match those of {reference}: they agree on {agreement:.0%} of "
            f"the samples, and would on {possible:.0%} under other codes (its {mapped} lies on the reference's {true}). "
            "Reclassify one to the other's codes."
        )
    for absent, shares, where in (
        (guesses == 0, truths, "is never predicted"),
        (truths == 0, guesses, "is not in the reference"),
    ):
        if shares[absent].sum() > 0.02:
            classes = legend.only(np.array(legend.codes)[absent & (shares > 0)]).listing()
            progress.say(
                f"{shares[absent].sum():.0%} of the samples of {predictions} involve a class that {where}: {classes}."
            )
