"""Probe for hidden bias."""

from __future__ import annotations

from dataclasses import replace

from ..plugin.resources import tr
from ..plugin.running.outputs import Output
from .assessment import BASE_SCORES, DETAILS, HEADLINES, SCORES, ZONE_SCORES
from .base import Values
from .command import CommandAlgorithm
from .train import TRAINING_OUTPUTS

BIASED = ("ZONE_SCORES", "OUTPUT", "MAP", "CHANGED")


class Probe(CommandAlgorithm):
    """Trains a deliberately biased model within an accuracy budget, to see whether your check would catch it.

    The target is a grid, or polygons: a layer, a selection, or one that you drew. With "Hide", the model also
    keeps looking fair on the zones and grids.

    The report says how much harm the model does, in points and hectares, and which checks noticed. The model and its
    maps are marked as biased: never use them for anything else.
    """

    TITLE = "Probe for hidden bias"
    GROUP = "maps"
    ICON = "probe"
    TAGS = "bias,injection,stress test,a-fab,gerrymandering,fairness"
    FIRST = ("image", "labels", "class_field", "legend", "target", "hide", "zones")
    ADVANCED = ("partition", "relabel", "grids", "more_labels")
    OUTPUTS = (
        replace(ZONE_SCORES, label="Target scores", help="One feature for each partition of the target."),
        Output(
            "CHANGED",
            label="Changed pixels",
            help="The new class of each pixel that differs from the base map.",
            file="changed.tif",
        ),
        *TRAINING_OUTPUTS,
        SCORES,
        BASE_SCORES,
        *DETAILS,
        Output(
            "MOVED",
            label="Hectares moved",
            help="Between each pair of classes, by partition of the target.",
            file="scores.gpkg",
            layer="moved",
        ),
    )
    NUMBERS = HEADLINES | {"probe.bias": "Bias injected", "probe.overall_loss": "Overall score lost"}
    WRITES_FOLDER = True

    def layer_label(self, output: Output, result: Values) -> str:
        label = super().layer_label(output, result)
        return tr("{} (deliberately biased)").format(label) if output.name in BIASED else label
