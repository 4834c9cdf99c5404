"""Runs the main job through qgis_process on Raleigh's real scene, and leaves a QGIS project and the report."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from profiles import Profile
from qgis.core import QgsApplication, QgsProject, QgsRasterLayer, QgsReferencedRectangle, QgsVectorLayer

# The land-cover classes of the GRASS GIS sample data.
LEGEND = """code,name,colour
1,developed,#cc6677
2,agriculture,#ddcc77
3,herbaceous,#c9e59a
4,shrubland,#999933
5,forest,#117733
6,water,#4970a3
7,sediment,#bbbbbb
"""
FILES = {
    "OUTPUT": "fair_scores.gpkg",
    "BASE_SCORES": "base_scores.gpkg",
    "MAP": "fair_map.tif",
    "BASE_MAP": "base_map.tif",
    "MODEL": "model.safetensors",
    "REPORT": "report.html",
}


def main(folder: Path) -> None:
    find = "from benchmarks.datasets import raleigh_folder; print(raleigh_folder())"
    data = Path(
        subprocess.check_output([os.environ["FAIRSPACE_PYTHON"], "-E", "-c", find], text=True).strip()
    )
    folder.mkdir(exist_ok=True)
    (folder / "legend.csv").write_text(LEGEND)
    inputs = [("IMAGES", band) for band in sorted(data.glob("lsat7_2000_*.tif"))]
    inputs += [("LABEL_RASTER", data / "strata.tif"), ("LEGEND", folder / "legend.csv")]
    inputs += [(name, folder / file) for name, file in FILES.items()]
    with tempfile.TemporaryDirectory() as profile:
        arguments = [f"--{name}={value}" for name, value in inputs]
        Profile(Path(profile)).install().call(
            "run", "fairspace:train", *arguments, capture=False
        ).check_returncode()
    write_project(folder)
    print(f"\nOpen {folder / 'raleigh.qgz'} in QGIS, and {folder / 'report.html'} in a browser.")


def write_project(folder: Path) -> None:
    project = QgsProject.instance()
    for file in reversed([file for file in FILES.values() if file.endswith((".tif", ".gpkg"))]):
        kind = QgsRasterLayer if file.endswith(".tif") else QgsVectorLayer
        layer = project.addMapLayer(
            kind(str(folder / file), Path(file).stem.replace("_", " ").capitalize()), False
        )
        project.layerTreeRoot().insertLayer(0, layer)
    project.setCrs(layer.crs())
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(layer.extent(), layer.crs()))
    project.write(str(folder / "raleigh.qgz"))
    project.clear()


if __name__ == "__main__":
    application = QgsApplication([], True)
    application.initQgis()
    main(Path(sys.argv[1]).absolute())
    application.exitQgis()
