"""Exchanges a folder's earlier outputs for new ones, all or none."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import OutputError
from .geopackages import columns_by_layer, is_geopackage, layer_fingerprints, update_layers
from .ledger import LEDGER, WHOLE_FILE, file_fingerprint
from .locks import is_held_open
from .ownership import Ownership, refusal
from .publisher import Publisher

# Left beside a replaced file, these would describe, or be replayed into, the new one.
SIDECARS = (".aux.xml", ".ovr", "-wal", "-shm")
SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx")
# On Windows a virus scanner or a sync client holds a new file for a moment.
SECONDS_BEFORE_RETRIES = (0.1, 0.3, 1.0, 2.0) if sys.platform == "win32" else ()


@dataclass(frozen=True)
class LayerUpdate:
    """A GeoPackage that is changed in place, because it holds more than our layers or is open elsewhere."""

    path: Path
    dropped: set[str]
    source: Path | None


class Exchange:
    """Everything is decided before anything moves. What is replaced waits in `old` until all has succeeded."""

    def __init__(self, *, folder: Path, new: Path, old: Path, publisher: Publisher) -> None:
        self.folder = folder
        self.new = new
        self.old = old
        self.command = publisher.command
        self.ownership = Ownership(folder, publisher)
        self.leaving: set[str] = set()
        self.arriving: dict[str, dict[str, str]] = {}  # Each file's fingerprints, by layer.
        self.forgotten: dict[str, set[str]] = {}
        self.updates: list[LayerUpdate] = []

    def run(self, obsolete: Iterable[str]) -> None:
        names = sorted(path.name for path in self.new.iterdir())
        for name in names:
            self._plan_arrival(name)
        for name in set(obsolete) - set(names):
            self._plan_removal(name)
        if self.arriving or self.forgotten:
            self._write_ledger()
            self._carry_out()

    def _plan_arrival(self, name: str) -> None:
        source = self.new / name
        target = self.folder / name
        if name.endswith(SIDECARS):
            self.arriving[name] = {}
        elif is_geopackage(source):
            self.arriving[name] = layer_fingerprints(source, columns_by_layer(source))
        else:
            self.arriving[name] = {WHOLE_FILE: file_fingerprint(source)}

        if is_geopackage(source) and is_geopackage(target):
            self._plan_layers(target, source)
        elif name.endswith(SIDECARS) or not (objection := self.ownership.objection_to_file(target, source)):
            self._plan_leaving(name, {WHOLE_FILE})
        elif target.suffix == ".qml":
            del self.arriving[name]  # The user's own style stays.
        else:
            raise OutputError(refusal(target, objection))

    def _plan_removal(self, name: str) -> None:
        target = self.folder / name
        if is_geopackage(target):
            self._plan_layers(target, source=None)
        elif target.is_file() and target.stat().st_size and not self.ownership.objection_to_file(target):
            self._plan_leaving(name, {WHOLE_FILE})

    def _plan_layers(self, target: Path, source: Path | None) -> None:
        objections = self.ownership.objections_by_layer(target)
        arriving = {layer.lower() for layer in self.arriving.get(target.name, ())}
        for layer, objection in objections.items():
            if objection and layer.lower() in arriving:
                raise OutputError(refusal(target, objection, layer=layer))
        ours = {layer for layer, objection in objections.items() if not objection}
        if ours == objections.keys() and not is_held_open(target):
            self._plan_leaving(target.name, ours)
        elif ours or source:
            self.forgotten[target.name] = ours
            self.updates.append(LayerUpdate(path=target, dropped=ours, source=source))

    def _plan_leaving(self, name: str, layers: set[str]) -> None:
        self.forgotten[name] = layers
        self.leaving |= {name + suffix for suffix in ("", *SIDECARS)}
        if name.lower().endswith(".shp"):
            self.leaving |= {Path(name).stem + suffix for suffix in SHAPEFILE_INDEXES}

    def _write_ledger(self) -> None:
        ledger = self.ownership.ledger
        for name, layers in self.forgotten.items():
            ledger.forget(name, layers)
        for name, fingerprints in self.arriving.items():
            ledger.record(name, self.command, fingerprints)
        ledger.write(self.new)

    def _carry_out(self) -> None:
        leaving = [name for name in sorted({*self.leaving, LEDGER}) if (self.folder / name).is_file()]
        merged = {update.path.name for update in self.updates}
        arriving = [name for name in (*self.arriving, LEDGER) if name not in merged]
        moves = [(self.folder / name, self.old / name) for name in leaving]
        moves += [(self.new / name, self.folder / name) for name in arriving]
        done: list[tuple[Path, Path]] = []
        try:
            for source, target in moves:
                _move(source, target)
                done.append((source, target))
            # Last, since a committed transaction cannot be taken back.
            for update in self.updates:
                update_layers(update.path, dropped=update.dropped, source=update.source)
        except BaseException:
            for source, target in reversed(done):
                _move(target, source)
            raise


def _move(source: Path, target: Path) -> None:
    for seconds in SECONDS_BEFORE_RETRIES:
        try:
            source.replace(target)
        except PermissionError:
            time.sleep(seconds)
        else:
            return
    source.replace(target)
