"""Runs the main job through qgis_process on Raleigh's real scene, and leaves a QGIS project and the report."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from profiles import Profile
from qgis.core import QgsProject, QgsReferencedRectangle
from start import start_qgis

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
RUN = "raleigh"


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    train(folder)
    write_project(folder)
    print(f"\nOpen {folder / 'raleigh.qgz'} in QGIS, and {folder / RUN / 'report.html'} in a browser.")


def raleigh_folder() -> Path:
    """The scene comes with one of the engine's libraries."""
    find = "from benchmarks.datasets import raleigh_folder; print(raleigh_folder())"
    return Path(
        subprocess.check_output([os.environ["FAIRSPACE_PYTHON"], "-E", "-c", find], text=True).strip()
    )


def train(folder: Path) -> None:
    data = raleigh_folder()
    legend = folder / "legend.csv"
    legend.write_text(LEGEND, encoding="utf-8")
    arguments = [f"--IMAGES={band}" for band in sorted(data.glob("lsat7_2000_*.tif"))]
    arguments += [
        f"--LABEL_RASTER={data / 'strata.tif'}",
        f"--LEGEND={legend}",
        f"--OUTPUT_FOLDER={folder / RUN}",
    ]
    with tempfile.TemporaryDirectory() as settings:
        profile = Profile(Path(settings)).install()
        profile.call("run", "fairspace:train", *arguments, capture=False).check_returncode()


def write_project(folder: Path) -> None:
    import processing  # Only a started QGIS can find it.

    processing.runAndLoadResults("fairspace:openresults", {"FOLDER": str(folder / RUN)})
    project = QgsProject.instance()
    top = project.layerTreeRoot().findLayers()[0].layer()
    project.setCrs(top.crs())
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(top.extent(), top.crs()))
    project.write(str(folder / "raleigh.qgz"))
    project.clear()


if __name__ == "__main__":
    application, plugin = start_qgis()
    main(Path(sys.argv[1]).absolute())
    plugin.unload()
    application.exitQgis()
