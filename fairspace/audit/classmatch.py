"""Makes sure that a map and its reference mean the same by each class code."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..errors import InputError
from ..fairness.tally import Tally
from ..io.classes import background_codes
from ..io.labels import ClassRaster, FeatureLabels, Labels
from ..io.recoding import Recoding
from ..labels.source import recoded, recoding_of
from ..labels.translation import check_names_shared, translation
from ..legend import Legend
from ..options.labels import LabelSource
from ..progress import Progress

# How much better other codes must fit, beyond what chance gives.
RECODING_MARGIN = 0.2
# Two classes are one under two names if each is mostly the other, in so many units.
FEWEST_TWIN_UNITS = 8
NOTABLE_SHARE = 0.02


def match_classes(
    labels: Labels, maps: Mapping[str, ClassRaster], source: LabelSource, progress: Progress
) -> Labels:
    """The labels, recoded, with a legend that names the maps' classes too. The maps are brought to its codes."""
    legend = labels.legend
    translations = {}
    for name, raster in maps.items():
        check_names_shared(labels, raster)
        translations[name], legend = translation(raster.legend, legend, labels.made_up)
    if isinstance(labels, FeatureLabels):
        labels = replace(labels, legend=legend)
    else:
        labels.legend = legend
    recoding = recoding_of(labels, source, progress, list(maps.values()))
    for name, raster in maps.items():
        raster.recoding = _for_map(translations[name], recoding.changes, background_codes(legend))
    return recoded(labels, recoding)


def _for_map(translated: dict[int, int], merges: dict[int, int], background: frozenset[int]) -> Recoding:
    """An ignored class on a labelled pixel is an error of the map's, but its background is a gap."""
    gaps = background.difference(merges)
    changes = merges | {old: merges.get(new, new) for old, new in translated.items()}
    dropped = gaps.difference(translated) | {old for old, new in translated.items() if new in gaps}
    return Recoding({old: new for old, new in changes.items() if old != new}, dropped)


def check_codes_agree(
    tally: Tally, legend: Legend, predictions: str, reference: str, progress: Progress
) -> None:
    """Refuse predictions that would agree far better with the reference under other codes."""
    truth = np.searchsorted(legend.codes, tally.truth)
    predicted = np.searchsorted(legend.codes, tally.predicted)
    confusion = np.zeros((len(legend), len(legend)))
    np.add.at(confusion, (truth, predicted), tally.count / tally.count.sum())
    _check_no_better_codes(confusion, len(np.unique(tally.unit)), legend, predictions, reference)

    true_shares = confusion.sum(axis=1)
    predicted_shares = confusion.sum(axis=0)
    mostly = confusion > np.maximum.outer(true_shares, predicted_shares) / 2
    for row, column in np.argwhere(mostly & np.outer(predicted_shares == 0, true_shares == 0)):
        if len(np.unique(tally.unit[(truth == row) & (predicted == column)])) >= FEWEST_TWIN_UNITS:
            raise _twins(
                legend.name(legend.codes[row]), legend.name(legend.codes[column]), predictions, reference
            )

    one_sided = {
        "is never predicted": true_shares * (predicted_shares == 0),
        "is not in the reference": predicted_shares * (true_shares == 0),
    }
    for where, shares in one_sided.items():
        if shares.sum() > NOTABLE_SHARE:
            classes = legend.only(np.array(legend.codes)[shares > 0]).listing()
            progress.say(
                f"{shares.sum():.0%} of the samples of {predictions} involve a class that {where}: {classes}."
            )


def _check_no_better_codes(
    confusion: np.ndarray, units: int, legend: Legend, predictions: str, reference: str
) -> None:
    rows, columns = linear_sum_assignment(confusion, maximize=True)
    agreement = np.trace(confusion)
    possible = confusion[rows, columns].sum()
    # With few units, some relabelling fits well by chance.
    margin = RECODING_MARGIN + np.sqrt(len(legend) / units) / 2
    shares_a_class = (confusion.sum(axis=0) * confusion.sum(axis=1)).any()
    if shares_a_class and possible - agreement <= margin:
        return
    best = np.argmax(confusion[rows, columns] * (rows != columns))
    mapped = legend.name(legend.codes[columns[best]])
    true = legend.name(legend.codes[rows[best]])
    raise InputError(
        f"The class codes of {predictions} do not match those of {reference}: they agree on {agreement:.0%} of "
        f"the samples, and would on {possible:.0%} under other codes (its {mapped} lies on the reference's {true}). "
        "Reclassify one to the other's codes, or join classes that are the same with --merge."
    )


def _twins(true: str, mapped: str, predictions: str, reference: str) -> InputError:
    return InputError(
        f"The class {true} of {reference} is never predicted, and lies mostly on {mapped} of {predictions}, which "
        f'the reference lacks. If they are one class, give --merge "{true}+{mapped}". If not, leave it out with '
        f'--ignore "{true}".'
    )
