"""Every option's name, default, range and help. The command line and Processing are both made from these.

QGIS imports this package, so it uses the standard library alone and runs on Python 3.9.
"""

from .audit import AuditOptions
from .data import CheckOptions, MergeOptions, PartitioningOptions, SampleDataOptions
from .imagery import ImportOptions, ZonalOptions
from .maps import PredictOptions, TrainOptions
from .probe import ProbeOptions
from .sample import SampleOptions
from .spec import Options
from .suggest import SuggestOptions
from .yields import PredictYieldOptions, YieldOptions

COMMANDS: dict[str, type[Options]] = {
    "train": TrainOptions,
    "predict": PredictOptions,
    "sample": SampleOptions,
    "suggest": SuggestOptions,
    "audit": AuditOptions,
    "probe": ProbeOptions,
    "generatepartitionings": PartitioningOptions,
    "mergezones": MergeOptions,
    "importproduct": ImportOptions,
    "zonalseries": ZonalOptions,
    "yield": YieldOptions,
    "predictyield": PredictYieldOptions,
    "sampledata": SampleDataOptions,
    "check": CheckOptions,
}
