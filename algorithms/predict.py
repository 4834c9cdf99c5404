"""Predict with a model."""

from __future__ import annotations

from ..plugin.outputs import Output
from ..plugin.resources import tr
from .base import Values
from .command import CommandAlgorithm


class Predict(CommandAlgorithm):
    """Maps imagery of any size with a saved model.

    Bands are matched by name, and another year's dates by day of year. The model uses position only on the
    imagery that it was trained on.
    """

    TITLE, GROUP, ICON = "Predict with a model", "maps", "predict"
    TAGS = "classification,inference,apply,map"
    FIRST = ("model", "image")
    OUTPUTS = (
        Output("OUTPUT", "Map", "The classified map.", "map.tif"),
        Output(
            "CONFIDENCE",
            "Confidence",
            "The probability of each pixel's class, in percent.",
            "confidence.tif",
            wanted=False,
            option="confidence",
        ),
        Output(
            "UNFAMILIAR",
            "Unfamiliar pixels",
            "1 where a pixel is unlike all the training pixels.",
            "unfamiliar.tif",
            wanted=False,
            option="unfamiliar",
        ),
    )

    def layer_name(self, output: Output, result: Values) -> str:
        name = super().layer_name(output, result)
        return tr("{} (deliberately biased)").format(name) if result["warning"] else name
