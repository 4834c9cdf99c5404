"""Decides whether a run may replace an existing file or layer."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from .geopackages import columns_by_layer, layer_fingerprints
from .ledger import WHOLE_FILE, Ledger, file_fingerprint
from .publisher import Publisher
from .unrecorded import earlier_writers, folder_writer, is_another_series

NO_RECORD = "FairSpace has no record of writing it"


class Ownership:
    """One run's rights in one folder. An objection is a clause that says why something must stay."""

    def __init__(self, folder: Path, publisher: Publisher) -> None:
        self.ledger = Ledger(folder)
        self.publisher = publisher

    def objection_to_file(self, path: Path, successor: Path | None = None) -> str | None:
        """`successor` is the file that would take its place, once that is written."""
        if path.is_dir():
            return "it is a folder"
        if not path.is_file():
            return None
        if reader := self.publisher.dependencies.reader_of(path):
            return f"the input {reader} depends on it"
        # An empty file, such as a script's temporary one, holds nothing to lose.
        if not path.stat().st_size:
            return None
        if successor and not self.ledger.about(path.name) and is_another_series(path, successor):
            return NO_RECORD
        return self._objection(path, WHOLE_FILE, columns=())

    def objections_by_layer(self, path: Path) -> dict[str, str | None]:
        objections = {}
        for layer, columns in columns_by_layer(path).items():
            reader = self.publisher.dependencies.reader_of(path, layer)
            objections[layer] = (
                f"the input {reader} depends on it" if reader else self._objection(path, layer, columns)
            )
        return objections

    def once_wrote(self, path: Path, layer: str) -> bool:
        return any(entry.command == self.publisher.command for entry in self.ledger.about(path.name, layer))

    def _objection(self, path: Path, layer: str, columns: Iterable[str]) -> str | None:
        writers = self._writers(path, layer, columns)
        if self.publisher.command in writers:
            return None
        if len(writers) == 1:
            return f"the command {min(writers)} wrote it"
        if not writers and self.ledger.about(path.name, layer):
            return "it has been changed since FairSpace wrote it"
        return "another of FairSpace's commands wrote it" if writers else NO_RECORD

    def _writers(self, path: Path, layer: str, columns: Iterable[str]) -> frozenset[str]:
        entries = self.ledger.about(path.name, layer)
        if entries:
            fingerprint = layer_fingerprints(path, [layer])[layer] if layer else file_fingerprint(path)
            return frozenset(entry.command for entry in entries if entry.fingerprint == fingerprint)
        # Beside a recorded report.json, a file with no record is not that run's.
        writer = None if self.ledger.about("report.json") else folder_writer(path)
        return earlier_writers(
            path, layer=layer, columns=columns, of_folder=writer, named=self.publisher.named
        )


def refusal(path: Path, objection: str, layer: str = WHOLE_FILE) -> str:
    what = f"the layer {layer} of {path}" if layer else str(path)
    return f"This run would replace {what}, but {objection}. Choose another output, or move that away first."
