import os
from pathlib import Path

import pytest
from qgis.core import QgsApplication, QgsProcessingFeedback

DATA = Path(os.environ.get("FAIRSPACE_DATA", Path(__file__).parents[3] / "shared" / "data"))
QUICK = {"EPOCHS": 2, "WIDTH": 16, "DEVICE": "cpu"}
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"no real data at {DATA}; set FAIRSPACE_DATA")


def algorithm(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"fairspace:{name}")


def shown(layer):
    """The partitioning that a score layer draws, and the conditions and colours of its classes."""
    [rule] = [
        rule
        for rule in layer.renderer().rootRule().descendants()
        if rule.active() and rule.children() and rule.children()[0].symbol()
    ]
    field = next(name for name in layer.fields().names() if name.startswith("partitioni"))
    partitioning = rule.label().partition(": ")[2] or values(layer, field)[0]
    return partitioning, [(one.filterExpression(), one.symbol().color().name()) for one in rule.children()]


def named(project, label):
    """The one layer whose name starts so."""
    [layer] = [layer for layer in project.mapLayers().values() if layer.name().split(" · ")[0] == label]
    return layer


def values(layer, field, partitioning=None):
    return [
        f[field] for f in layer.getFeatures() if partitioning is None or f["partitioning"] == partitioning
    ]


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.steps = []

    def setProgressText(self, text):
        self.steps.append(text)
