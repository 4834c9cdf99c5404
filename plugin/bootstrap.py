"""Starts the bundled core in the engine's interpreter. Run as a script; QGIS never imports it.

The plugin gives `-` as the last argument. The rest then come as a JSON list on the first line of standard input, since
a command line on Windows holds only 32,767 characters, and the run lasts only while that input stays open.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module, util
from pathlib import Path

POLL_SECONDS = 0.1
GRACE_SECONDS = 5.0

if sys.platform == "win32":
    import _winapi
    import msvcrt

    def wait_for_end_of_input() -> None:
        """By peeking, since a thread that blocks on standard input stalls the loading of libraries."""
        pipe = msvcrt.get_osfhandle(sys.stdin.fileno())
        with suppress(BrokenPipeError):
            while True:
                _winapi.PeekNamedPipe(pipe)
                time.sleep(POLL_SECONDS)

else:

    def wait_for_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)


def stop_with_parent() -> None:
    """QGIS holds our standard input open, so its end means that QGIS has cancelled the run, or died."""
    wait_for_end_of_input()
    signal.raise_signal(signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


def load_core() -> None:
    """By its path, so that neither another installed copy nor the plugin's other folders come into play."""
    spec = util.spec_from_file_location("fairspace", Path(__file__).parents[1] / "fairspace" / "__init__.py")
    if spec is None or spec.loader is None:
        raise SystemExit("The plugin's fairspace folder is missing. Install the plugin again.")
    sys.modules["fairspace"] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["fairspace"])


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[-1:] == ["-"]:
        arguments[-1:] = json.loads(sys.stdin.readline())
        # A QGIS that a shell started in the background passes on an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=stop_with_parent, daemon=True).start()
    load_core()
    return int(import_module("fairspace.cli").main(arguments))


if __name__ == "__main__":
    status = main()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # Everything is written, and unloading torch would only add to the wait.
    os._exit(status)
