"""The user's merges and omissions of classes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import InputError
from ..legend import Legend


@dataclass(frozen=True)
class Recoding:
    """Codes that count as unlabelled, and codes that become others."""

    changes: dict[int, int] = field(default_factory=dict)
    dropped: frozenset[int] = frozenset()

    @classmethod
    def parse(cls, legend: Legend, ignore: str | None, merge: str | None) -> Recoding:
        """Ignoring the class that a group is merged into ignores the whole group."""
        changes: dict[int, int] = {}
        for group in _groups(merge, legend):
            if len(group) < 2:
                raise InputError(
                    f"--merge holds {group[0]!r}, a single class. Join classes with +, as 121+122."
                )
            members = [code for member in group for code in legend.find_all(member, "--merge")]
            joined = {changes.get(code, code) for code in members}
            target = changes.get(members[0], members[0])
            changes = {old: target if new in joined else new for old, new in changes.items()}
            changes |= dict.fromkeys(members, target)
        items = [item for group in _groups(ignore, legend) for item in group]
        ignored = {code for item in items for code in legend.find_all(item, "--ignore")}
        ignored |= {old for old, new in changes.items() if new in ignored}
        return cls(changes, frozenset(ignored))

    def dropping(self, codes: frozenset[int]) -> Recoding:
        """Also without these classes, unless the user merged them with others."""
        return replace(self, dropped=self.dropped | codes.difference(self.changes))

    def merges_only(self) -> Recoding:
        """For predictions: an ignored class on a labelled sample is an error, not a gap."""
        return Recoding(self.changes)

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        """From codes as real numbers, with NaN for none."""
        if not (self.changes or self.dropped):
            return codes
        changed = codes.copy()
        for old, new in self.changes.items():
            changed[codes == old] = new
        changed[np.isin(codes, list(self.dropped))] = np.nan
        return changed


def _groups(text: str | None, legend: Legend) -> list[list[str]]:
    """Commas and semicolons part groups, and + their members, except within a name such as "Developed, Low"."""
    awkward = sorted((name for name in legend.names.values() if re.search("[,;+]", name)), key=len)
    whole_names = [rf"\s*{re.escape(name)}\s*(?=[,;+]|$)" for name in reversed(awkward)]
    pattern = "|".join([*whole_names, "[^,;+]+", "[,;]"])
    groups: list[list[str]] = [[]]
    for token in re.findall(pattern, text or "", re.IGNORECASE):
        if token in (",", ";"):
            groups.append([])
        elif token.strip():
            groups[-1].append(token.strip())
    return [group for group in groups if group]
