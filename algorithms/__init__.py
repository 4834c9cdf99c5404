"""One Processing algorithm per file."""

from .audit import Audit
from .generatepartitionings import GeneratePartitionings
from .mergezones import MergeZones
from .predict import Predict
from .sampledata import SampleData
from .setupengine import SetupEngine
from .train import Train

ALGORITHMS = (SetupEngine, SampleData, GeneratePartitionings, MergeZones, Train, Predict, Audit)
