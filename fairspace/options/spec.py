"""How an option is declared, checked and spelt on the command line."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from functools import cache
from typing import Any

from ..errors import InputError
from ..gridspec import is_automatic, parse_grids

FLAG_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Kind(Enum):
    """What an option holds."""

    RASTER = auto()
    LABELS = auto()  # A raster or a vector layer.
    TABLE = auto()
    POLYGONS = auto()
    FIELD = auto()
    CHOICE_OR_RASTER = auto()
    TEXT_OR_POLYGONS = auto()
    FILE = auto()
    OUTPUT = auto()
    TEXT = auto()
    INTEGER = auto()
    NUMBER = auto()
    FLAG = auto()


@dataclass(frozen=True)
class Spec:
    """How one option is shown and checked."""

    kind: Kind
    label: str
    help: str
    default: Any = None
    required: bool = False
    many: bool = False
    advanced: bool = False
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    parent: str = ""  # The option whose layer a field belongs to.

    def clean(self, name: str, value: Any) -> Any:
        """The value in its proper type, or an error that names the option."""
        if value is None or (isinstance(value, (str, list, tuple)) and not value):
            if self.required:
                raise InputError(f"{flag(name)} ({self.label}) is required.")
            return () if self.many else self.default
        if self.many:
            values = [value] if isinstance(value, (str, os.PathLike)) else value
            return tuple(self._clean_one(name, one) for one in values)
        return self._clean_one(name, value)

    def _clean_one(self, name: str, value: Any) -> Any:
        if self.kind is Kind.FLAG:
            return self._flag(name, value)
        if self.limits:
            return self._number(name, value, *self.limits)
        text = str(value)
        if name == "grids" and not (is_automatic(text) and is_automatic(self.default)):
            parse_grids(text)
        if (choice := text.strip().lower()) in self.choices:
            return choice
        if self.choices and self.kind is not Kind.CHOICE_OR_RASTER:
            raise InputError(f"{flag(name)} is {value!r}; choose one of {', '.join(self.choices)}.")
        return text

    def _flag(self, name: str, value: Any) -> bool:
        """A script may pass on the word "false", which Python takes for true."""
        if not isinstance(value, str):
            return bool(value)
        if value.strip().lower() not in FLAG_WORDS:
            raise InputError(f"{flag(name)} is {value!r}; give true or false.")
        return FLAG_WORDS[value.strip().lower()]

    def _number(self, name: str, value: Any, low: float, high: float) -> float:
        whole = self.kind is Kind.INTEGER
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = float("nan")
        if not low <= number <= high or (whole and not number.is_integer()):
            wanted = "a whole number" if whole else "a number"
            raise InputError(f"{flag(name)} is {value!r}; give {wanted} from {low} to {high}.")
        return int(number) if whole else number


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def option(kind: Kind, label: str, help: str, default: Any = None, **details: Any) -> Any:
    spec = Spec(kind=kind, label=label, help=help, default=default, **details)
    return field(default=default, metadata={"spec": spec})


def advanced(kind: Kind, label: str, help: str, default: Any = None, **details: Any) -> Any:
    return option(kind, label=label, help=help, default=default, advanced=True, **details)


@dataclass(repr=False, eq=False)
class Options:
    """The options of one command, checked as they are made. No class generates more than it must: QGIS loads them all."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            setattr(self, name, spec.clean(name, getattr(self, name)))

    @classmethod
    @cache
    def specs(cls) -> dict[str, Spec]:
        return {item.name: item.metadata["spec"] for item in fields(cls)}

    def arguments(self) -> list[str]:
        """The command-line arguments that give these options."""
        words: list[str] = []
        for name, spec in self.specs().items():
            value = getattr(self, name)
            if value in (spec.default, ()):
                continue
            if spec.kind is Kind.FLAG:
                words.append(flag(name))
            elif spec.many:
                words += [flag(name), *value]
            elif str(value).startswith("-"):
                words.append(f"{flag(name)}={value}")  # Or it would be taken for an option.
            else:
                words += [flag(name), str(value)]
        return words

    def settings(self) -> dict[str, Any]:
        """The options that name no file, to be stored with a model."""
        plain = (Kind.FIELD, Kind.TEXT, Kind.INTEGER, Kind.NUMBER, Kind.FLAG)
        return {name: getattr(self, name) for name, spec in self.specs().items() if spec.kind in plain}

    def inputs(self) -> list[str]:
        """Every value that may name an input file."""
        paths: list[str] = []
        for name, spec in self.specs().items():
            value = getattr(self, name)
            if spec.kind is not Kind.OUTPUT and isinstance(value, (str, tuple)):
                paths += [value] if isinstance(value, str) else value
        return paths
