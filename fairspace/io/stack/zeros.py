"""Tells a 0 that is a value, as rain's is, from a 0 that marks a cloud or a margin.

Earth Engine and many products write masked pixels as 0 and set no nodata tag. A sensor never sees 0 in all of
its bands at once, so the rule goes by the bands of one date, whichever files they are in.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...bands import Band
from ..bandnames.names import REPEAT
from ..bandnames.vocabulary import UNNAMED, Quantity, known_word, names_rain, quantity_of
from ..rasters.fills import CONTINUOUS

# An index is exactly 0 on about one pixel in 10,000.
SPIKE_SHARE = 0.005
FEWEST_ZEROS = 10
# Counts that never come this near 0 do not reach it either.
LEAST_COUNT = 255
NEAR_ZERO = 0.05
OFTEN = 0.02


@dataclass(frozen=True)
class Storage:
    """How a band is stored."""

    has_nodata_tag: bool = False
    file_name: str = ""


@dataclass(frozen=True)
class ZeroRule:
    """Where every witness is `zero` or missing, the `hidden` bands are missing."""

    witnesses: list[int]
    hidden: list[int]
    zero: float = 0  # Below 0 where an offset was applied to the masked counts too.

    def within(self, rows: np.ndarray) -> ZeroRule:
        """The rule for the bands at these rows of the stack."""
        return replace(self, witnesses=rows[self.witnesses].tolist(), hidden=rows[self.hidden].tolist())

    def apply(self, values: np.ndarray, position: np.ndarray) -> None:
        """`position` gives each band's place in `values`."""
        witnesses = position[self.witnesses]
        if not any((values[band] == self.zero).any() for band in witnesses):
            return
        seen = np.zeros(values.shape[1:], bool)
        for band in witnesses:
            seen |= np.abs(values[band] - self.zero) > 0
        for band in position[self.hidden]:
            np.copyto(values[band], np.nan, where=~seen)


def find_zero_rules(bands: Sequence[Band], storages: Sequence[Storage], sample: np.ndarray) -> list[ZeroRule]:
    """`sample` is bands by pixels, as stored. Dates with the same bands get the same rule."""
    quantities = [_quantity(band, storage) for band, storage in zip(bands, storages)]
    dates_with: dict[tuple[str, ...], list[list[int]]] = defaultdict(list)
    for view in _views(bands, quantities):
        dates_with[tuple(_variable(bands[row]) for row in view)].append(view)
    rules = []
    for views in dates_with.values():
        rows = np.array(views)
        pooled = sample[rows.T].reshape(rows.shape[1], -1)
        first = views[0]
        for rule in _rules_of_view(
            [quantities[row] for row in first], [storages[row] for row in first], pooled
        ):
            for zero in (0, *_shifted_zeros(pooled[rule.witnesses])):
                rules += [replace(rule, zero=zero).within(view) for view in rows]
    return rules


def _quantity(band: Band, storage: Storage) -> Quantity:
    if UNNAMED.fullmatch(REPEAT.sub("", band.name)) and names_rain(storage.file_name):
        return Quantity.AMOUNT
    return quantity_of(band.name)


def _variable(band: Band) -> str:
    return known_word(band.name) or REPEAT.sub("", band.name)


def _views(bands: Sequence[Band], quantities: Sequence[Quantity]) -> list[list[int]]:
    """The bands that one sensor took at one time. A variable that recurs begins another time."""
    views: dict[tuple[object, ...], list[int]] = defaultdict(list)
    seen: Counter[tuple[object, ...]] = Counter()
    for row, (band, quantity) in enumerate(zip(bands, quantities)):
        if quantity is Quantity.AMOUNT:
            continue
        variable = _variable(band)
        seen[band.day, variable] += 1
        turn = seen[band.day, "band 1" if UNNAMED.fullmatch(variable) else variable]
        views[band.day, quantity is Quantity.RADAR, band.sensor, max(turn, 1)].append(row)
    return list(views.values())


def _rules_of_view(quantities: list[Quantity], storages: list[Storage], sample: np.ndarray) -> list[ZeroRule]:
    """Bands of known kinds are judged apart from the others, which go with them if they were masked alike."""
    is_known = np.array([quantity is not Quantity.UNKNOWN for quantity in quantities])
    rules: list[ZeroRule] = []
    for family in (np.flatnonzero(is_known), np.flatnonzero(~is_known)):
        if len(family):
            found = _rules_of_family(
                [quantities[band] for band in family], storages[family[0]], sample[family]
            )
            rules += [rule.within(family) for rule in found]
    others = np.flatnonzero(~is_known).tolist()
    return [_with_followers(rule, others, sample) if is_known[rule.witnesses[0]] else rule for rule in rules]


def _with_followers(rule: ZeroRule, others: list[int], sample: np.ndarray) -> ZeroRule:
    """A home-made index is 0 under all of the mask, and seldom elsewhere."""
    is_zero = sample == 0
    masked = is_zero[rule.witnesses].all(axis=0)
    if masked.sum() < FEWEST_ZEROS or masked.all():
        return rule
    followers = [
        band for band in others if is_zero[band, masked].all() and is_zero[band, ~masked].mean() < OFTEN
    ]
    return replace(rule, hidden=rule.hidden + followers)


def _rules_of_family(quantities: list[Quantity], storage: Storage, sample: np.ndarray) -> list[ZeroRule]:
    everyone = list(range(len(quantities)))
    measured = [band for band in everyone if quantities[band] in (Quantity.OPTICAL, Quantity.RADAR)]
    if len(measured) > 1:
        return [ZeroRule(witnesses=measured, hidden=everyone)]
    if quantities[0] is not Quantity.UNKNOWN and len(everyone) > 1:
        are_masked = True
    elif len(everyone) < 3:
        # With no witness but itself, a file that has a nodata tag is taken at its word.
        never_zero = [_cannot_be_zero(quantity, band) for quantity, band in zip(quantities, sample)]
        are_masked = any(never_zero) and not storage.has_nodata_tag
    elif cohorts := _cohorts(sample):
        return [ZeroRule(witnesses=cohort, hidden=cohort) for cohort in cohorts]
    else:
        are_masked = not _are_amounts(sample)
    return [ZeroRule(witnesses=everyone, hidden=everyone)] if are_masked else []


def _shifted_zeros(sample: np.ndarray) -> list[float]:
    """A negative value that all the bands often share, as Landsat's -0.2 and Sentinel-2's -1000."""
    if len(sample) < 2:
        return []
    is_shared = (sample[0] < 0) & (sample == sample[0]).all(axis=0)
    values, counts = np.unique(sample[0, is_shared], return_counts=True)
    # Whole numbers of two bands also agree by chance, on many values.
    return values[(counts >= FEWEST_ZEROS) & (counts > 0.9 * counts.sum())].tolist()


def _cannot_be_zero(quantity: Quantity, sample: np.ndarray) -> bool:
    """An index or a nameless band must show it: its other values keep away from 0."""
    if quantity in (Quantity.OPTICAL, Quantity.RADAR):
        return True
    sizes = np.abs(sample[np.abs(sample) > 0])
    if not len(sizes):
        return False
    small, large = np.quantile(sizes, [OFTEN, 1 - OFTEN])
    if quantity is Quantity.UNKNOWN:
        return bool(small > LEAST_COUNT)
    has_spike = np.count_nonzero(sample == 0) >= max(FEWEST_ZEROS, SPIKE_SHARE * len(sample))
    is_varied = len(np.unique(sizes)) >= CONTINUOUS
    return bool(small > LEAST_COUNT or (has_spike and is_varied and small > NEAR_ZERO * large))


def _cohorts(sample: np.ndarray) -> list[list[int]]:
    """Nameless bands that are 0 on just the same pixels, as one date's are in a stack with no dates."""
    alike: dict[bytes, list[int]] = defaultdict(list)
    for band, zeros in enumerate(sample == 0):
        alike[np.packbits(zeros).tobytes()].append(band)
    if len(alike) == 1:
        return []
    # Three of six could be the infrared bands over dark water.
    fewest = 3 if len(sample) < 6 else 4
    large = [bands for bands in alike.values() if len(bands) >= fewest]
    return [bands for bands in large if np.count_nonzero(sample[bands[0]] == 0) >= FEWEST_ZEROS]


def _are_amounts(sample: np.ndarray) -> bool:
    """Whether most of the bands are often 0 where another is not."""
    some_value = (np.abs(sample) > 0).any(axis=0)
    if not some_value.any():
        return False
    often_zero = (sample[:, some_value] == 0).mean(axis=1) > OFTEN
    return bool(often_zero.mean() > 0.5)
