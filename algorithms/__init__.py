"""One Processing algorithm per file."""

from .audit import Audit
from .auditfields import AuditFields
from .generatepartitionings import GeneratePartitionings
from .importproduct import ImportProduct
from .mergezones import MergeZones
from .openresults import OpenResults
from .predict import Predict
from .predictfeatures import PredictFeatures
from .predictyield import PredictYield
from .probe import Probe
from .sample import Sample
from .sampledata import SampleData
from .setupengine import SetupEngine
from .suggest import Suggest
from .train import Train
from .trainyield import TrainYield
from .zonalseries import ZonalSeries

ALGORITHMS = (
    SetupEngine,
    SampleData,
    OpenResults,
    ImportProduct,
    GeneratePartitionings,
    MergeZones,
    Train,
    Suggest,
    Predict,
    PredictFeatures,
    Sample,
    Audit,
    AuditFields,
    Probe,
    ZonalSeries,
    TrainYield,
    PredictYield,
)
