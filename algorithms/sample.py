"""Draw a reference sample."""

from __future__ import annotations

from dataclasses import replace

from ..fairspace.options.samplefields import LAYER
from ..fairspace.options.spec import Kind, Spec
from ..plugin.labelling.look import SamplePoints
from ..plugin.running.outputs import Output
from ..plugin.running.parameters import Flag, Source, set_flag
from .base import Values
from .command import CommandAlgorithm


class Sample(CommandAlgorithm):
    """Draws points to label, so that an audit can give each zone a verdict and each class its hectares.

    Give the map, the zones, and either a number of points or the margin that you want. "Only plan" says what
    that buys, and draws nothing. The points are spread evenly, zone by zone and class by class.

    Label them with "Label points" on the toolbar, then run "Audit a map" with a threshold. Where a verdict is
    undecided, come back with the labelled points as the earlier round, and the same threshold.
    """

    TITLE = "Draw a reference sample"
    GROUP = "maps"
    ICON = "sample"
    TAGS = "sampling,stratified,reference,validation,points,sample size,sign-off"
    FIRST = ("map", "zones", "size", "margin", "plan", "legend")
    OUTPUTS = (
        Output(
            "OUTPUT",
            label="Sample",
            help="The points to label. They carry their design, so the audit needs no further option.",
            file="sample.gpkg",
            layer=LAYER,
            style=SamplePoints(),
            needs='"Only plan" unticked',
        ),
    )
    NUMBERS = {"size": "Number of points", "added": "Points added", "margin": "Widest margin of a zone"}

    def specs(self) -> dict[str, Spec]:
        """An earlier round is always a layer of points."""
        specs = super().specs()
        return specs | {"previous": replace(specs["previous"], kind=Kind.TABLE)}

    def initAlgorithm(self, config: Values | None = None) -> None:
        super().initAlgorithm(config)
        self.parameterDefinition("PREVIOUS").setDataTypes([int(Source.VectorPoint)])
        set_flag(self.parameterDefinition("OUTPUT"), Flag.Optional)
