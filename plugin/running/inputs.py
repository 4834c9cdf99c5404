"""Keeps copies of the inputs that would not outlast QGIS, so that a report's command can be run again."""

from __future__ import annotations

import glob
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingUtils


@contextmanager
def scratch_folder(context: QgsProcessingContext) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder(context)))
    try:
        yield folder
    finally:
        # On Windows QGIS may still hold a file there. It empties its temporary folder when it closes.
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def inputs_folder(home: Path) -> Iterator[Path]:
    """A path under `home`, made only if something is copied to it, and removed if the run fails.

    Each run has its own, since an earlier run's report may still name the earlier copies.
    """
    day = time.strftime("%Y-%m-%d")
    numbered = (home / f"{day} run {number}" for number in count(1))
    folder = next(path for path in numbered if not path.exists())
    try:
        yield folder
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            home.rmdir()
        raise


def made_to_last(value: Any, folder: Path, context: QgsProcessingContext) -> Any:
    """An option's value, with a copy in `folder` for each temporary output of another algorithm."""
    if isinstance(value, list):
        return [made_to_last(one, folder, context) for one in value]
    if not isinstance(value, str):
        return value
    file, bar, layer = value.partition("|")
    path = Path(file)
    temporary = QgsProcessingUtils.tempFolder(context)
    would_vanish = path.is_relative_to(temporary) and not folder.is_relative_to(temporary)
    if not (would_vanish and path.is_file()):
        return value
    target = folder / path.parent.name[:8]  # Processing gives each output a folder with a random name.
    target.mkdir(parents=True, exist_ok=True)
    for sibling in path.parent.glob(f"{glob.escape(path.stem)}.*"):
        shutil.copyfile(sibling, target / sibling.name)
    return f"{target / path.name}{bar}{layer}"
