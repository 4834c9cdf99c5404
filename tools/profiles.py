"""A clean QGIS profile with the plugin's ZIP installed, driven through qgis_process."""

from __future__ import annotations

import json
import os
import subprocess
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1] / "dist" / "qgis_fairspace.zip"


@dataclass
class Profile:
    """`environment` adds variables or, with None, removes them."""

    folder: Path
    environment: dict[str, str | None] = field(default_factory=dict)

    def install(self) -> Profile:
        with zipfile.ZipFile(PACKAGE) as package:
            package.extractall(self.folder / "profiles" / "default" / "python" / "plugins")
        self.call("plugins", "enable", "qgis_fairspace").check_returncode()
        return self

    def call(
        self, *arguments: str, capture: bool = True, given: str | None = None
    ) -> subprocess.CompletedProcess[str]:
        headless = {"QGIS_CUSTOM_CONFIG_PATH": str(self.folder), "QT_QPA_PLATFORM": "offscreen"}
        wanted = os.environ | headless | self.environment
        variables = {name: value for name, value in wanted.items() if value is not None}
        return subprocess.run(
            ["qgis_process", *arguments],
            env=variables,
            cwd=self.folder,
            input=given,
            capture_output=capture,
            encoding="utf-8",
        )

    def run(self, algorithm: str, **inputs: Any) -> dict[str, Any]:
        """The algorithm's results; a RuntimeError with what it printed if it fails."""
        done = self.call("run", algorithm, "-", given=json.dumps({"inputs": inputs}, default=str))
        if done.returncode:
            raise RuntimeError(done.stderr + done.stdout[-3000:])
        return json.loads(done.stdout[done.stdout.index("{") :])["results"]
