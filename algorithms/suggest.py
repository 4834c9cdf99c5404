"""Suggest where to label."""

from __future__ import annotations

from ..fairspace.options.samplefields import LAYER
from ..plugin.labelling.look import SamplePoints
from ..plugin.running.outputs import Output
from .command import CommandAlgorithm


class Suggest(CommandAlgorithm):
    """Finds where more labels would lift a model's weak places most, as ranked points to label.

    Give the model, and the imagery and labels that it was trained on. Label the points with "Label points", then
    train again with them as "More labels".

    They are for training only: an audit never takes them for a probability sample.
    """

    TITLE = "Suggest where to label"
    GROUP = "maps"
    ICON = "sample"
    TAGS = "active learning,labels,training points,survey,field work"
    FIRST = ("model", "image", "labels", "class_field", "more_labels", "zones", "count")
    ADVANCED = ("legend",)
    OUTPUTS = (
        Output(
            "OUTPUT",
            label="Points to label",
            help="The most useful first, so you can stop at any point.",
            file="suggested.gpkg",
            layer=LAYER,
            style=SamplePoints(),
        ),
    )
    NUMBERS = {"count": "Number of points"}
