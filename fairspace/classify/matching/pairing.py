"""Which of the imagery's variables is each of the model's."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...bands import Band, abridged, all_days, is_time_stack
from ...datenames import split_dates, without_scene
from ...errors import InputError
from ...io.bandnames.names import OF_SENSOR, REPEAT, unify_names, without_dates
from ...io.bandnames.vocabulary import known_word, words_of

NAMELESS = re.compile(r"band \d+( \(\d+\))?")
NUMBERED_FILE = re.compile(r"band[_-]?\d", re.IGNORECASE)
YEAR = re.compile(r"(19|20)\d\d")
SAME_BANDS = "Give the same bands; if only their names differ, add --by-position."


@dataclass(frozen=True)
class Pairing:
    """Both lists of bands, in their own order, under names that agree. A band that is not needed has none."""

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


class _Pairs:
    """The variables that are paired so far, and those that are left on each side."""

    def __init__(self, have: Sequence[Band], wanted: Sequence[Band]) -> None:
        self.spare = {band.key: band for band in have}
        self.needed = {band.key: band for band in wanted}
        self.partners: dict[str, Band] = {}  # The model's band for each of the imagery's keys.

    def by_name(self) -> None:
        """In full; by a word such as B04 or nir; and by the words that tell each side's files apart."""
        common = _common_words([*self.spare.values()]) | _common_words([*self.needed.values()])
        self._by(lambda band: None if NAMELESS.fullmatch(band.name) else band.key)
        self._by(lambda band: known_word(band.name), one_undeclared=True)
        self._by(lambda band: None if _is_named(band) else _own_words(band.name, common), one_undeclared=True)

    def in_order(self) -> dict[str, str]:
        """Pair what is left. Returns the imagery's name for each of the model's keys."""
        self.partners.update(zip(self.spare, self.needed.values()))
        return {key: band.name for key, band in zip(self.needed, self.spare.values())}

    def names_conflict(self) -> bool:
        """Whether what is left has names that say it is different."""
        # Where some files agree by name, the names mean something, and the others differ.
        files_agree = any(not _is_named(band) for band in self.partners.values())
        for pair in zip(self.spare.values(), self.needed.values()):
            have_names = not any(NAMELESS.fullmatch(band.name) for band in pair)
            are_numbered = all(NUMBERED_FILE.search(band.name) for band in pair)
            if all(map(_is_named, pair)) or (have_names and (files_agree or are_numbered)):
                return True
        return False

    def has_spare_repeat(self) -> bool:
        """Whether the imagery has a needed variable twice, as two undated scenes do."""
        return any(Band(REPEAT.sub("", band.name)).key in self.partners for band in self.spare.values())

    def _by(self, mark: Callable[[Band], str | None], one_undeclared: bool = False) -> None:
        """Two names that files declare must agree in full, so looser marks need `one_undeclared`."""
        marked: dict[str | None, list[Band]] = {}
        for band in self.spare.values():
            marked.setdefault(mark(band), []).append(band)
        for key, band in list(self.needed.items()):
            namesakes = marked.get(mark(band), []) if mark(band) else []
            if namesakes and not (one_undeclared and band.declared and namesakes[0].declared):
                partner = namesakes.pop(0)
                self.partners[partner.key] = self.needed.pop(key)
                del self.spare[partner.key]


def pair_bands(imagery: Sequence[Band], model: Sequence[Band], by_position: bool) -> Pairing:
    """By name wherever there are names, and else by position."""
    have = list(imagery)
    wanted = have if have == list(model) else _as_read_today(model)
    if not any(OF_SENSOR.search(band.name) for band in wanted):
        have = [replace(band, name=OF_SENSOR.sub("", band.name)) for band in have]
    if not (is_time_stack(have) and is_time_stack(wanted)):
        lacks_dates = is_time_stack(wanted) and all(band.declared for band in have)
        is_uneven = is_time_stack(have) != is_time_stack(wanted) and len(have) != len(wanted)
        if is_uneven or (lacks_dates and not by_position):
            raise _mismatch(imagery, model, "Give imagery with dates like the model's, or add --dates.")
        have = without_dates(have)
        wanted = without_dates(wanted)

    pairs = _Pairs(have, wanted)
    if not by_position:
        pairs.by_name()
    if not pairs.needed and pairs.has_spare_repeat():
        raise _mismatch(imagery, model, "Give each band once.")
    if pairs.needed and (
        len(pairs.spare) != len(pairs.needed) or (pairs.names_conflict() and not by_position)
    ):
        raise _mismatch(imagery, model, SAME_BANDS)
    guessed = pairs.in_order()
    names = {key: band.name for key, band in pairs.partners.items()}
    renamed = [replace(band, name=names.get(band.key, "")) for band in have]
    return Pairing(have=renamed, wanted=wanted, guessed=guessed)


def _as_read_today(model: Sequence[Band]) -> list[Band]:
    """Stored models may hold names with a date, a counter or a scene's identifier still in them."""
    splits = split_dates([band.name for band in model])
    bands = [
        replace(band, name=without_scene(rest) or "value", day=band.day or day)
        for band, (day, rest) in zip(model, splits)
    ]
    return unify_names(bands)


def _is_named(band: Band) -> bool:
    """By its file's header, or by a word in its file's name whose meaning is known."""
    return band.declared or known_word(band.name) is not None


def _common_words(bands: Sequence[Band]) -> set[str]:
    words = [set(words_of(band.name.lower())) for band in bands if not _is_named(band)]
    return set.intersection(*words) if len(words) > 1 else set()


def _own_words(name: str, common: set[str]) -> str | None:
    """Such as 40 of lsat7_2000_40. A year is no part of what a band is."""
    if NAMELESS.fullmatch(name):
        return None
    return " ".join(word for word in words_of(YEAR.sub("", name.lower())) if word not in common)


def _mismatch(imagery: Sequence[Band], model: Sequence[Band], remedy: str) -> InputError:
    return InputError(f"The model needs {_listing(model)}, but the imagery has {_listing(imagery)}. {remedy}")


def _listing(bands: Sequence[Band]) -> str:
    names = list(dict.fromkeys(band.name for band in bands))
    date_count = len(all_days(bands))
    return f"{len(names)} band(s) ({abridged(names)})" + (f" on {date_count} dates" if date_count > 1 else "")
