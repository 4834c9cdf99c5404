"""A script: `anypip.py FOLDER ARGUMENTS` runs this Python's pip or, if it has none, a wheel of pip.

Wheels lie in FOLDER, or where Python keeps them for ensurepip.
"""

from __future__ import annotations

import runpy
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path


def main() -> None:
    folder = Path(sys.argv.pop(1))
    del sys.path[0]  # This script's folder.
    if find_spec("pip") is None:
        bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
        shared = Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled)
        sys.path += [str(wheel) for place in (folder, bundled, shared) for wheel in place.rglob("pip-*.whl")]
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
