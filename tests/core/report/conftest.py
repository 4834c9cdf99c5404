from types import SimpleNamespace

import numpy as np
import pytest
from scenes import patchwork, pixel_box, write_layer, write_raster

from fairspace import api

SIDE = 160


@pytest.fixture(scope="session")
def counties(tmp_path_factory):
    """A synthetic map that never finds durum in Towner, three quarters of which lie off the map."""
    folder = tmp_path_factory.mktemp("counties")
    rng = np.random.default_rng(2)
    truth = patchwork(SIDE, 2, 3, rng)
    mapped = np.where(rng.random(truth.shape) < 0.1, truth % 3 + 1, truth).astype(np.uint8)
    mapped[:40][truth[:40] == 3] = 1
    zones = {
        "Towner": pixel_box(-120, 40, 0, SIDE),
        "Eddy": pixel_box(40, SIDE, 0, 50),
        "Griggs": pixel_box(40, SIDE, 50, 100),
        "Steele": pixel_box(40, SIDE, 100, 140),
        "Traill": pixel_box(40, SIDE, 140, SIDE),
        "Far away": pixel_box(900, 950, 0, 50),
    }
    labels = truth.copy()
    labels[40:, 140:] = 0
    (folder / "legend.csv").write_text("code,name\n1,Wheat\n2,Corn\n3,Durum\n", encoding="utf-8")
    inputs = {
        "map": write_raster(folder / "supplier.tif", mapped, nodata=0),
        "labels": write_raster(folder / "truth.tif", labels, nodata=0),
        "zones": write_layer(folder / "counties.gpkg", zones.values(), "EPSG:4326", name=list(zones)),
        "legend": folder / "legend.csv",
        "grids": "3x3,1x4",
    }
    out = folder / "out"
    report = api.audit(**inputs, out=out)
    page = (out / "report.html").read_text(encoding="utf-8")
    return SimpleNamespace(truth=truth, mapped=mapped, inputs=inputs, out=out, report=report, page=page)
