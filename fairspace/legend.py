"""Class codes with their names and colours."""

from __future__ import annotations

import colorsys
from collections.abc import Iterable
from dataclasses import dataclass, field

from .errors import InputError

MOST_CLASSES = 500
# Paul Tol's muted scheme and three of his light one, which readers with colour blindness can tell apart.
PALETTE = (
    "#cc6677",
    "#332288",
    "#ddcc77",
    "#117733",
    "#88ccee",
    "#882255",
    "#44aa99",
    "#999933",
    "#aa4499",
    "#ee8866",
    "#77aadd",
    "#ffaabb",
)


@dataclass(frozen=True)
class Legend:
    """Classes in order of code. A class's index is its place in `codes`."""

    codes: tuple[int, ...] = ()
    names: dict[int, str] = field(default_factory=dict)
    colours: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.codes)

    def only(self, codes: Iterable[int]) -> Legend:
        """The legend of just these classes, each with a colour."""
        kept = tuple(sorted({int(code) for code in codes}))
        names = {code: self.names[code] for code in kept if code in self.names}
        return Legend(kept, names, {code: self.colours.get(code, _colour(i)) for i, code in enumerate(kept)})

    def name(self, code: int) -> str:
        return self.names.get(code, str(code))

    def find(self, text: str, what: str) -> int:
        """The code of a class given by its name, in any letter case, or by its code."""
        wanted = text.strip().casefold()
        for code, name in self.names.items():
            if name.casefold() == wanted:
                return code
        if wanted.removeprefix("-").isdecimal():
            return int(wanted)
        raise self._unknown(text, what)

    def index(self, text: str, what: str) -> int:
        code = self.find(text, what)
        if code not in self.codes:
            raise self._unknown(text, what)
        return self.codes.index(code)

    def listing(self) -> str:
        codes = self.codes or sorted(self.names)
        shown = [f"{code} ({self.names[code]})" if code in self.names else str(code) for code in codes[:20]]
        return ", ".join(shown) + (", ..." if len(codes) > 20 else "")

    def _unknown(self, text: str, what: str) -> InputError:
        remedy = f"The classes are {self.listing()}." if self.codes or self.names else "Give its code."
        return InputError(f"{what} names the class {text.strip()!r}, which the labels do not have. {remedy}")


def check_class_count(count: int, source: str) -> None:
    if count > MOST_CLASSES:
        raise InputError(
            f"{source} holds at least {count:,} different values, and the limit is {MOST_CLASSES} classes. "
            "Is it a measurement or an identifier? Give a layer of classes."
        )


def _colour(index: int) -> str:
    if index < len(PALETTE):
        return PALETTE[index]
    rgb = colorsys.hls_to_rgb(index * 0.618 % 1, 0.35 + 0.12 * (index % 4), 0.6)
    return "#" + "".join(f"{round(255 * part):02x}" for part in rgb)
