"""Run by QGIS's Python: prints the seconds that an algorithm takes through Processing, or that the plugin takes to load."""

import json
import sys
import time
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingParameterDefinition

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))
from start import algorithm, load_package

NAMES = {"image": "IMAGES", "labels": "LABEL_RASTER", "area": "AREA_RASTER"}


def main(name: str, options: str) -> None:
    application = QgsApplication([], True)
    application.initQgis()
    sys.path.append(str(Path(QgsApplication.pkgDataPath(), "python", "plugins")))
    # QGIS loads Processing before any other plugin.
    import processing

    sys.dont_write_bytecode, began = False, time.perf_counter()
    plugin = load_package().classFactory(None)
    plugin.initProcessing()
    if name:
        inputs = {
            NAMES.get(key, key.upper()): value for key, value in json.loads(options).items() if key != "out"
        }
        if "PRODUCT" in inputs:
            inputs["FOLDER"] = inputs.pop("PRODUCT")
        outputs: list[QgsProcessingParameterDefinition] = algorithm(name).destinationParameterDefinitions()
        inputs |= {one.name(): "TEMPORARY_OUTPUT" for one in outputs if one.createByDefault()}
        began = time.perf_counter()
        processing.run(f"fairspace:{name}", inputs)
    print(time.perf_counter() - began, flush=True)
    plugin.unload()
    application.exitQgis()


if __name__ == "__main__":
    main(*sys.argv[1:])
