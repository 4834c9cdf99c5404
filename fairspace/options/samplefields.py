"""The fields of a layer of points to label, which the core writes and the labelling panel fills in."""

LAYER = "sample"

ID = "id"  # The order to label in.
REFERENCE = "reference"  # The class code; empty until labelled.
UNSURE = "unsure"  # 1 for "cannot tell", where the reference stays empty.
CLASSES = "classes"  # JSON rows of code, name and colour, on the first point of each round.

PURPOSE = "purpose"
FOR_REFERENCE = "reference"
FOR_TRAINING = "training"

# The design of a probability sample.
ROUND = "round"
ZONE = "zone"
STRATUM = "stratum"
STRATUM_PIXELS = "stratum_px"
STRATUM_HECTARES = "stratum_ha"
WEIGHT = "weight"
DESIGN_FIELDS = (ROUND, ZONE, STRATUM, STRATUM_PIXELS, STRATUM_HECTARES)
