from types import SimpleNamespace

import numpy as np
import pytest
from scenes import QUICK, halves, imagery_of, patchwork, write_raster

from fairspace import api
from fairspace.synthetic.scene import write_scene


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def few_trees():
    """For tests that need a blend, but not its last point of accuracy."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fairspace.learning.models.trees.TREES", 20)
        yield


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """An easy scene of three classes, the same everywhere."""
    folder, rng = tmp_path_factory.mktemp("plain"), np.random.default_rng(1)
    classes = patchwork(96, 6, 3, rng)
    values = imagery_of(classes, rng, noise=400)
    inputs = {
        "image": write_raster(folder / "image.tif", values, names=["B02", "B03", "B04", "B08"], nodata=-9999),
        "labels": write_raster(folder / "labels.tif", classes, nodata=0),
        "zones": halves(folder / "zones.gpkg", 96),
    }
    return SimpleNamespace(
        classes=classes, values=values, inputs=inputs, quick=inputs | QUICK | {"grids": "2x2"}
    )


@pytest.fixture(scope="session")
def biased(tmp_path_factory):
    """The sample scene, whose north-east is mapped badly from spectra alone."""
    return write_scene(tmp_path_factory.mktemp("biased"), side=240, seed=3)


@pytest.fixture(scope="session")
def trained(biased, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    inputs = {name: biased[name] for name in ("image", "labels", "zones")} | {
        "epochs": 6,
        "width": 64,
        "device": "cpu",
    }
    return SimpleNamespace(out=out, inputs=inputs, report=api.train(**inputs, out=out))
