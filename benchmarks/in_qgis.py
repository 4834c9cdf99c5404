"""Run by QGIS's Python: prints the seconds that an algorithm takes through Processing, or that the plugin takes to load."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))
from start import algorithm, load_package


def parameters_of(command: str, options: dict[str, Any]) -> dict[str, Any]:
    """A command's options under their names in Processing. Its outputs are all temporary."""
    names = {"image": "IMAGES", "area": "AREA_RASTER"}
    names["labels"] = "LABEL_FEATURES" if "class_field" in options else "LABEL_RASTER"
    names["product"] = "FOLDER"
    names["split"] = "SPLIT_RASTER"
    parameters = {names.get(name, name.upper()): value for name, value in options.items() if name != "out"}
    if isinstance(parameters.get("ZONES"), list):
        [parameters["ZONES"]] = parameters["ZONES"]
    outputs = algorithm(command).destinationParameterDefinitions()
    return parameters | {one.name(): "TEMPORARY_OUTPUT" for one in outputs if one.createByDefault()}


def main(name: str, options: str) -> None:
    application = QgsApplication([], True)
    application.initQgis()
    sys.path.append(str(Path(QgsApplication.pkgDataPath(), "python", "plugins")))
    # QGIS loads Processing before any other plugin.
    import processing

    sys.dont_write_bytecode = False
    began = time.perf_counter()
    plugin = load_package().classFactory(None)
    plugin.initProcessing()
    if name:
        parameters = parameters_of(name, json.loads(options))
        began = time.perf_counter()
        processing.run(f"fairspace:{name}", parameters)
    print(time.perf_counter() - began, flush=True)
    plugin.unload()
    application.exitQgis()


if __name__ == "__main__":
    main(*sys.argv[1:])
