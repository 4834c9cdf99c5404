"""Brings the classes of a map, or of further labels, to the codes of the labels."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

from ..errors import InputError
from ..io.classes import background_codes
from ..io.labels import Labels
from ..legend import Legend


def check_names_shared(labels: Labels, other: Labels) -> None:
    """Made-up codes mean nothing to another file, which must then have the names."""
    if not labels.made_up or not labels.made_up.issuperset(labels.legend.codes):
        return
    if not any(other.legend.named(labels.legend.name(code)) for code in labels.made_up):
        raise InputError(
            f"The reference {labels.source} names its classes ({labels.legend.listing()}), but {other.source} "
            "has no such names. Give --legend a table of its codes with these names, or choose a class field that "
            "holds the codes."
        )


def translation(own: Legend, reference: Legend, made_up: frozenset[int]) -> tuple[dict[int, int], Legend]:
    """From a file's own codes to the reference's, and the reference's legend with the file's other classes.

    Classes are matched by name. The rest are matched by code, unless the names show that the codes differ.
    """
    names = {code: name for code, name in own.names.items() if name != str(code)}
    shared = {}
    for code, name in names.items():
        if matches := reference.named(name):
            shared[code] = code if code in matches else matches[0]
    if any(old != new for old, new in shared.items()):
        clashing = names.keys() | made_up
    else:
        clashing = set(made_up | background_codes(own).intersection(reference.codes))
    clashing -= shared.keys()
    fresh = count(max([*reference.codes, *reference.names, *names], default=0) + 1)
    changes = shared | dict(zip(sorted(clashing), fresh))
    added = {changes.get(code, code): name for code, name in names.items() if code not in shared}
    added |= {changes[code]: f"unnamed {code}" for code in clashing - names.keys()}
    return changes, replace(reference, names=added | reference.names)
