"""Probe for hidden bias."""

from __future__ import annotations

from ..plugin.outputs import Output
from ..plugin.resources import tr
from .assessment import BASE_SCORES, HEADLINES, SCORES
from .base import Values
from .command import CommandAlgorithm
from .train import TRAINING_OUTPUTS


class Probe(CommandAlgorithm):
    """Trains a deliberately biased model within an accuracy budget, to see whether your check would catch it.

    The target is a grid, or polygons: a layer, a selection, or one that you drew. With "Hide", the model also
    keeps looking fair on the zones and grids.

    The report says how much bias fitted in, who noticed, and which partitionings to add. The model and its
    maps are marked as biased: never use them for anything else.
    """

    TITLE, GROUP, ICON = "Probe for hidden bias", "maps", "probe"
    TAGS = "bias,injection,stress test,a-fab,gerrymandering,fairness"
    FIRST = ("image", "labels", "class_field", "target", "partition", "relabel", "hide", "zones", "grids")
    OUTPUTS = (
        SCORES,
        BASE_SCORES,
        Output(
            "CHANGED",
            "Changed pixels",
            "The new class of each pixel that differs from the base map.",
            "changed.tif",
        ),
        *TRAINING_OUTPUTS,
        Output(
            "MOVED",
            "Hectares moved",
            "Between each pair of classes, by partition of the target.",
            "scores.gpkg",
            "moved",
        ),
    )
    NUMBERS = HEADLINES | {"probe.bias": "Bias injected", "probe.overall_loss": "Overall score lost"}
    WRITES_FOLDER = True

    def layer_name(self, output: Output, result: Values) -> str:
        name = super().layer_name(output, result)
        return (
            tr("{} (deliberately biased)").format(name)
            if output.name in ("OUTPUT", "MAP", "CHANGED")
            else name
        )
