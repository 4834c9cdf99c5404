"""Options that several commands have."""

from __future__ import annotations

from dataclasses import dataclass

from .spec import Kind, Options, advanced, option


@dataclass(repr=False, eq=False)
class SeedOptions(Options):
    """For commands that draw at random."""

    seed: int = advanced(
        Kind.INTEGER,
        "Seed",
        "The same seed gives the same result on the same machine.",
        0,
        limits=(0, 2**31 - 1),
    )


@dataclass(repr=False, eq=False)
class DeviceOptions(Options):
    """For commands that run a network."""

    device: str = advanced(
        Kind.TEXT,
        "Device",
        "Where the network runs. auto takes CUDA, then MPS, then the CPU.",
        "auto",
        choices=("auto", "cpu", "cuda", "mps"),
    )


@dataclass(repr=False, eq=False)
class GpuOptions(DeviceOptions):
    """For commands with enough work to keep a GPU busy."""

    fast_gpu: bool = advanced(
        Kind.FLAG,
        "Fast CUDA path (untested)",
        "On CUDA, replay each training step as a graph. It has not yet run on a real GPU.",
        False,
    )


@dataclass(repr=False, eq=False)
class ClusterOptions(Options):
    """For commands that a cluster can share."""

    scheduler: str | None = advanced(
        Kind.TEXT,
        "Dask scheduler",
        "The address of a Dask scheduler, such as tcp://host:8786. Its workers need this version of FairSpace, and "
        "the rasters at the same paths.",
    )


@dataclass(repr=False, eq=False)
class ImageryOptions(Options):
    """For commands that read imagery."""

    image: tuple[str, ...] = option(
        Kind.RASTER,
        "Imagery",
        "One or more rasters, stacked as bands in the order given.",
        required=True,
        many=True,
    )
    dates: str | None = advanced(
        Kind.TEXT,
        "Dates",
        "Dates of a time stack whose band names and file names hold none: a comma-separated list or a text "
        "file, with one date per file, or one per band of each file.",
    )


@dataclass(frozen=True)
class TrainingSettings:
    """How a network is trained, whatever its shape and its method."""

    epochs: int
    learning_rate: float
    batch_size: int | None
    precision: str
    t_wait: int
    cuda_graphs: bool = False


@dataclass(repr=False, eq=False)
class NetworkOptions(GpuOptions):
    """For commands that train a network."""

    epochs: int = advanced(
        Kind.INTEGER,
        "Base epochs",
        "Epochs of base training. The method then trains about twice as long.",
        12,
        limits=(1, 10_000),
    )
    width: int = advanced(Kind.INTEGER, "Layer width", "Units in each hidden layer.", 128, limits=(2, 4096))
    depth: int = advanced(Kind.INTEGER, "Hidden layers", "The number of hidden layers.", 2, limits=(1, 32))
    learning_rate: float = advanced(
        Kind.NUMBER, "Learning rate", "The peak rate of AdamW.", 0.008, limits=(1e-6, 1)
    )
    batch_size: int | None = advanced(
        Kind.INTEGER,
        "Batch size",
        "Samples per step. By default up to 1,024, and fewer for few labels.",
        limits=(1, 2**20),
    )
    precision: str = advanced(
        Kind.TEXT,
        "Training precision",
        "auto is float32. bfloat16 may train faster on a CPU with instructions for it. Weights, scores, maps and LSTMs "
        "are always float32.",
        "auto",
        choices=("auto", "float32", "bfloat16"),
    )
    alpha: float | None = advanced(
        Kind.NUMBER,
        "Accuracy budget (alpha)",
        "How much of the overall validation score fairness training or a probe may cost. By default the method fair "
        "lifts weak places for at most 0.003; above 0 it buys parity with accuracy. Otherwise the default is 0.01, "
        "0.02 for probes, and for yield 0.02 of the RMSE.",
        limits=(0, 1),
    )
    strength: float = advanced(
        Kind.NUMBER,
        "Strength",
        "A factor on how hard the method pushes: its pull, its top rate or the weight of its penalty.",
        1.0,
        limits=(0, 100),
    )
    t_wait: int = advanced(
        Kind.INTEGER,
        "Epochs between checks (t_wait)",
        "Epochs to wait, after the budget was found to hold, before checking it again.",
        5,
        limits=(1, 1000),
    )

    def training_settings(self) -> TrainingSettings:
        return TrainingSettings(
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            batch_size=self.batch_size,
            precision=self.precision,
            t_wait=self.t_wait,
            cuda_graphs=self.fast_gpu,
        )
