"""A folder's hidden record of which command wrote each file and layer, and what it held then."""

from __future__ import annotations

import ctypes
import hashlib
import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

LEDGER = ".fairspace.json"
WHOLE_FILE = ""  # Stands for the layer's name where a file has no layers.
# A larger file is known by its size and its two ends.
BYTES_AT_EACH_END = 16 * 2**20
HIDDEN_ON_WINDOWS = 2


@dataclass(frozen=True)
class Entry:
    """One file, or one layer of a GeoPackage."""

    file: str
    layer: str
    command: str
    fingerprint: str


class Ledger:
    """Entries of files that are gone are forgotten as it is read."""

    def __init__(self, folder: Path) -> None:
        try:
            records = json.loads((folder / LEDGER).read_text(encoding="utf-8"))["written"]
            entries = [Entry(**record) for record in records]
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            entries = []
        self.entries = [entry for entry in entries if (folder / entry.file).is_file()]

    def about(self, file: str, layer: str = WHOLE_FILE) -> list[Entry]:
        """In any letter case, as Windows and macOS take names. The fingerprint tells namesakes apart."""
        key = (file.lower(), layer.lower())
        return [entry for entry in self.entries if (entry.file.lower(), entry.layer.lower()) == key]

    def forget(self, file: str, layers: set[str]) -> None:
        self.entries = [entry for entry in self.entries if entry.file != file or entry.layer not in layers]

    def record(self, file: str, command: str, fingerprints: dict[str, str]) -> None:
        self.forget(file, set(fingerprints))
        for layer, fingerprint in fingerprints.items():
            self.entries.append(Entry(file=file, layer=layer, command=command, fingerprint=fingerprint))

    def write(self, folder: Path) -> None:
        entries = sorted(self.entries, key=lambda entry: (entry.file, entry.layer))
        content = {
            "about": "FairSpace replaces a file only if it is listed here, unchanged, for the same command.",
            "written": [asdict(entry) for entry in entries],
        }
        (folder / LEDGER).write_text(json.dumps(content, indent=1), encoding="utf-8")
        if sys.platform == "win32":
            ctypes.windll.kernel32.SetFileAttributesW(str(folder / LEDGER), HIDDEN_ON_WINDOWS)


def file_fingerprint(path: Path) -> str:
    """From the content alone, so that a folder can be moved, copied or synchronised."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        digest.update(file.read(BYTES_AT_EACH_END))
        file.seek(max(size - BYTES_AT_EACH_END, file.tell()))
        digest.update(file.read())
    return digest.hexdigest()[:32]
