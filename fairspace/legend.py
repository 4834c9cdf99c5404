"""Class codes with their names and colours."""

from __future__ import annotations

import colorsys
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from .errors import InputError

MOST_CLASSES = 500
MOST_LISTED = 20
# Also as a spreadsheet or a field of real numbers writes it.
WHOLE_NUMBER = re.compile(r"([-+]?[0-9]+)([.,]0+)?")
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
        colours = {code: self.colours.get(code, _colour(index)) for index, code in enumerate(kept)}
        return Legend(kept, names, colours)

    def overlaid(self, other: Legend) -> Legend:
        """With the other's names and colours, wherever it has them."""
        return Legend(self.codes, self.names | other.names, self.colours | other.colours)

    def name(self, code: int) -> str:
        return self.names.get(code, str(code))

    def named(self, text: str) -> list[int]:
        """The codes that have this name, in any letter case. Products repeat some names."""
        wanted = name_key(text)
        return sorted(code for code, name in self.names.items() if name_key(name) == wanted)

    def find_all(self, text: str, what: str) -> list[int]:
        """The codes of a class given by its name or by its code. `what` is the option that gave it."""
        if codes := self.named(text):
            return codes
        if number := WHOLE_NUMBER.fullmatch(text.strip()):
            return [int(number[1])]
        raise self.unknown(text, what)

    def find(self, text: str, what: str) -> int:
        """The same as one code, with those that are in use first."""
        codes = self.find_all(text, what)
        return next((code for code in codes if code in self.codes), codes[0])

    def index(self, text: str, what: str) -> int:
        code = self.find(text, what)
        if code not in self.codes:
            raise self.unknown(text, what)
        return self.codes.index(code)

    def listing(self) -> str:
        codes = self.codes or sorted(self.names)
        shown = [f"{code} ({self.names[code]})" if code in self.names else str(code) for code in codes]
        return ", ".join(shown[:MOST_LISTED]) + (", ..." if len(codes) > MOST_LISTED else "")

    def unknown(self, text: str, what: str) -> InputError:
        remedy = f"The classes are {self.listing()}." if self.codes or self.names else "Give its code."
        return InputError(f"{what} names the class {text.strip()!r}, which the labels do not have. {remedy}")


def name_key(name: str) -> str:
    """Spellings name one class if they differ only in case, spacing, a full stop or how letters are stored."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    spaced = re.sub(r"[_\u200b\ufeff]|(?<=[^\W\d])-(?=[^\W\d])", " ", letters)
    return " ".join(spaced.split()).removesuffix(".")


def check_class_count(count: int, source: str) -> None:
    if count > MOST_CLASSES:
        raise InputError(
            f"{source} holds at least {count:,} different values, and the limit is {MOST_CLASSES} classes. "
            "Is it a measurement or an identifier? Give a layer of classes."
        )


def _colour(index: int) -> str:
    if index < len(PALETTE):
        return PALETTE[index]
    hue = index * 0.618 % 1  # Steps of the golden ratio keep any number of hues apart.
    lightness = 0.35 + 0.12 * (index % 4)
    rgb = colorsys.hls_to_rgb(hue, lightness, 0.6)
    return "#" + "".join(f"{round(255 * part):02x}" for part in rgb)
