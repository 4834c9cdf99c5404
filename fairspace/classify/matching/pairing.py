"""Which of the imagery's variables is each of the model's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...bands import Band, abridged, all_days, is_time_stack
from ...datenames import split_dates, without_scene
from ...errors import InputError
from ...io.bandnames.names import REPEAT, unify_names, without_dates
from ...io.bandnames.vocabulary import UNNAMED, known_word


@dataclass(frozen=True)
class Pairing:
    """Both lists of bands, in their own order, under names that agree."""

    have: list[Band]
    wanted: list[Band]
    guessed: dict[str, str]  # The imagery's name for each key that only its position matched.

    @property
    def needed(self) -> np.ndarray:
        """Which of the imagery's bands the model reads: all dates of its variables, from which gaps are filled."""
        return np.array([bool(band.name) for band in self.have])

    def describe_guesses(self) -> str:
        names = {band.key: band.name for band in self.wanted}
        return abridged([f"{name} as {names[key]}" for key, name in self.guessed.items()])


def pair_bands(imagery: Sequence[Band], model: Sequence[Band], by_position: bool) -> Pairing:
    """By name, then by the word that a file's name holds, and by position only where a band has neither."""
    have = list(imagery)
    wanted = have if have == list(model) else _as_read_today(model)
    if not (is_time_stack(have) and is_time_stack(wanted)):
        lacks_dates = is_time_stack(wanted) and all(band.declared for band in have)
        uneven = is_time_stack(have) != is_time_stack(wanted) and len(have) != len(wanted)
        if uneven or (lacks_dates and not by_position):
            raise _mismatch(imagery, model, "Give imagery with dates like the model's, or add --dates.")
        have = without_dates(have)
        wanted = without_dates(wanted)
    spare = {band.key: band for band in have}
    needed = {band.key: band for band in wanted}
    partners = {} if by_position else _pair_by_name(spare, needed)
    guessed = {}
    if needed:
        conflict = any(
            _is_named(one) and _is_named(other) for one, other in zip(spare.values(), needed.values())
        )
        if len(spare) != len(needed) or (conflict and not by_position):
            raise _mismatch(
                imagery, model, "Give the same bands; if only their names differ, add --by-position."
            )
        partners.update(zip(spare, needed.values()))
        guessed = {key: band.name for key, band in zip(needed, spare.values())}
    elif any(Band(REPEAT.sub("", band.name)).key in partners for band in spare.values()):
        raise _mismatch(imagery, model, "Give each band once.")
    renamed = [replace(band, name=partners[band.key].name if band.key in partners else "") for band in have]
    return Pairing(have=renamed, wanted=wanted, guessed=guessed)


def _as_read_today(model: Sequence[Band]) -> list[Band]:
    """Stored models may hold names with a date, a counter or a scene's identifier still in them."""
    splits = split_dates([band.name for band in model])
    bands = [
        replace(band, name=without_scene(rest) or "value", day=band.day or day)
        for band, (day, rest) in zip(model, splits)
    ]
    return unify_names(bands)


def _pair_by_name(spare: dict[str, Band], needed: dict[str, Band]) -> dict[str, Band]:
    """The model's band for each of the imagery's keys that a name settles. Both are taken out of the two."""
    partners = {}
    for key, band in list(needed.items()):
        if key in spare and not UNNAMED.fullmatch(REPEAT.sub("", band.name)):
            partners[key] = needed.pop(key)
            del spare[key]
    for key, band in list(needed.items()):
        namesakes = [other for other in spare.values() if _have_one_word(band, other)]
        if namesakes:
            partners[namesakes[0].key] = needed.pop(key)
            del spare[namesakes[0].key]
    return partners


def _have_one_word(band: Band, other: Band) -> bool:
    """As B04.tif and a band called SR_B4 do. Two names that files declare must agree in full."""
    word = known_word(band.name)
    return word is not None and word == known_word(other.name) and not (band.declared and other.declared)


def _is_named(band: Band) -> bool:
    return band.declared or known_word(band.name) is not None


def _mismatch(imagery: Sequence[Band], model: Sequence[Band], remedy: str) -> InputError:
    return InputError(f"The model needs {_listing(model)}, but the imagery has {_listing(imagery)}. {remedy}")


def _listing(bands: Sequence[Band]) -> str:
    names = list(dict.fromkeys(band.name for band in bands))
    date_count = len(all_days(bands))
    return f"{len(names)} band(s) ({abridged(names)})" + (f" on {date_count} dates" if date_count > 1 else "")
