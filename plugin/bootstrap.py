"""Starts the bundled core in the engine's interpreter. Run as a script; QGIS never imports it."""

import os
import signal
import sys
import threading
import time
from importlib import import_module, util
from pathlib import Path

GRACE_SECONDS = 1.0


def stop_with_parent() -> None:
    """QGIS holds our standard input open, so its end means that QGIS has cancelled the run, or died."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


def main() -> int:
    # By its path, so that neither another installed copy nor the plugin's other folders come into play.
    spec = util.spec_from_file_location("fairspace", Path(__file__).parents[1] / "fairspace" / "__init__.py")
    if spec is None or spec.loader is None:
        raise SystemExit("The plugin's fairspace folder is missing. Install the plugin again.")
    sys.modules["fairspace"] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["fairspace"])
    # On Windows a thread that waits on standard input stalls the loading of libraries.
    if sys.platform != "win32":
        threading.Thread(target=stop_with_parent, daemon=True).start()
    return int(import_module("fairspace.cli").main())


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    # Everything is written, and unloading torch would only add to the wait.
    os._exit(status)
