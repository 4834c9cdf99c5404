"""Predict with a model."""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar

from ..plugin.resources import tr
from ..plugin.running.outputs import Output
from .base import Values
from .command import CommandAlgorithm
from .train import PARCELS


class Predict(CommandAlgorithm):
    """Maps imagery of any size with a saved model.

    Bands are matched by name, and another year's dates by day of year. The model uses position only on the
    imagery that it was trained on.

    With parcels, each gets one class, and they come back as a layer with its name and a confidence.
    """

    TITLE = "Predict with a model"
    GROUP = "maps"
    ICON = "predict"
    TAGS = "classification,inference,apply,map"
    FIRST: ClassVar[tuple[str, ...]] = ("model", "image", "parcels", "min_area")
    OMITTED: ClassVar[tuple[str, ...]] = ("features", "features_crs")
    REQUIRED = ("image",)
    OUTPUTS: ClassVar[tuple[Output, ...]] = (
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
        Output(
            "PROBABILITIES",
            label="Probabilities",
            help="A band for each class: its probability, in percent.",
            file="probabilities.tif",
            wanted=False,
            option="probabilities",
        ),
        replace(PARCELS, file="map_parcels.gpkg"),
    )

    def preprocessParameters(self, parameters: Values) -> Values:
        """The dialog offers a file for the parcels in case some are given."""
        if self.suggestions and not parameters.get("PARCELS"):
            parameters = {name: value for name, value in parameters.items() if name != PARCELS.name}
        return super().preprocessParameters(parameters)

    def layer_label(self, output: Output, result: Values) -> str:
        label = super().layer_label(output, result)
        return tr("{} (deliberately biased)").format(label) if result["warning"] else label
