"""The dates that the user lists with --dates, and which band each belongs to."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from ...datenames import split_dates
from ...errors import InputError
from ..encodings import decode

# Earth Engine counts a collection's images as 0_B4, 1_B4, or as B4, B4_1.
COUNTERS = (re.compile(r"^$"), re.compile(r"^\d+_"), re.compile(r"[_.]\d+$"))


def read_dates(dates: str) -> list[date]:
    """From a list, or from the text file that holds one."""
    is_list = re.match(r"\s*\d[\d\-/._T:]{5,}\s*([,;\s]|$)", dates)
    text = dates if is_list else _text_of(Path(dates))
    words = [word for word in re.split(r"[,;\s\"'\[\]]+", text) if re.search(r"\d{4}|\d[-/.]\d", word)]
    if not words:
        raise InputError(f"--dates finds no date in {dates}. Write dates as 2018-08-01.")
    days = []
    for word, (day, _) in zip(words, split_dates(words)):
        if day is None:
            raise InputError(
                f"--dates holds {word!r}, which is no date or could be two. Write dates as 2018-08-01."
            )
        days.append(day)
    return days


def spread_dates(listed: Sequence[date], names: Sequence[str]) -> list[date]:
    """A date for each band of a file that holds every listed date.

    Where names recur, each one's occurrences take the dates in turn. Otherwise a date's bands lie together.
    """
    for counter in COUNTERS:
        bare = [counter.sub("", name) for name in names]
        if set(Counter(bare).values()) == {len(listed)}:
            turns = {name: iter(listed) for name in bare}
            return [next(turns[name]) for name in bare]
    per_day = len(names) // len(listed)
    return [listed[index // per_day] for index in range(len(names))]


def _text_of(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"--dates is neither a list of dates, as 2018-08-01, nor a text file: {error}."
        ) from error
