"""A run's samples, for benchmarks that time a part of training alone."""

from __future__ import annotations

from typing import Any

from fairspace.assess.partitionings import PartitioningSet
from fairspace.classify.preparation import Preparation, ambition_of, labelled_scene, prepare_training
from fairspace.io.rasters import gdal_settings
from fairspace.io.zones import read_zones
from fairspace.labels.prepare import LabelledScene
from fairspace.learning.device import CPU
from fairspace.options.maps import TrainOptions
from fairspace.progress import Progress


def prepared_run(**given: Any) -> tuple[LabelledScene, Preparation]:
    """From the options of `train`."""
    options = TrainOptions(**given, out="unused")
    quiet = Progress()
    with gdal_settings():
        labelled = labelled_scene(options, quiet)
        grid = labelled.scene.grid
        zones = read_zones(options.zones, grid)
        partitionings = PartitioningSet.of(
            zones, options.grids, grid, labelled.inventory.box, labelled.split.test_units
        )
        prepared = prepare_training(
            labelled,
            partitionings.reported,
            options.model_choices(),
            ambition=ambition_of(options.method, options.network, labelled),
            smoothing=False,
            device=CPU,
            progress=quiet,
        )
    return labelled, prepared
