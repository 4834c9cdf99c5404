"""Predict with a model."""

from __future__ import annotations

from ..plugin.resources import tr
from ..plugin.running.outputs import Output
from .base import Values
from .command import CommandAlgorithm


class Predict(CommandAlgorithm):
    """Maps imagery of any size with a saved model.

    Bands are matched by name, and another year's dates by day of year. The model uses position only on the
    imagery that it was trained on.
    """

    TITLE = "Predict with a model"
    GROUP = "maps"
    ICON = "predict"
    TAGS = "classification,inference,apply,map"
    FIRST = ("model", "image")
    OUTPUTS = (
        Output("OUTPUT", label="Map", help="The classified map.", file="map.tif"),
        Output(
            "CONFIDENCE",
            label="Confidence",
            help="The probability of each pixel's class, in percent.",
            file="confidence.tif",
            wanted=False,
            option="confidence",
        ),
        Output(
            "UNFAMILIAR",
            label="Unfamiliar pixels",
            help="1 where a pixel is unlike all the training pixels.",
            file="unfamiliar.tif",
            wanted=False,
            option="unfamiliar",
        ),
    )

    def layer_label(self, output: Output, result: Values) -> str:
        label = super().layer_label(output, result)
        return tr("{} (deliberately biased)").format(label) if result["warning"] else label
