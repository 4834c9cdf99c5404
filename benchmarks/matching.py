"""How often `predict`'s check of units refuses real imagery, and how often it finds an added offset of 1000.

    python -m benchmarks.matching

Each trial takes one real sample as a model's training imagery and another as the imagery to map. The check's
thresholds were set with these data in view.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import rasterio

from fairspace.bands import Band
from fairspace.classify.matching.offsets import SENTINEL_OFFSET
from fairspace.classify.matching.record import Levels
from fairspace.classify.matching.units import find_other_units

from .datasets import DATA
from .timing import header, row

MOST_TRIALS = 1000
CLIP = 150
Samples = list[np.ndarray]  # Each is pixels by bands, as reflectance x 10,000.


def north_dakota() -> Samples:
    with rasterio.open(DATA / "north_dakota" / "landsat8.tif") as raster:
        values = raster.read(masked=True).astype(np.float32).filled(np.nan)
    corners = np.random.default_rng(0).integers(values.shape[1] - CLIP, size=(60, 2))
    return [
        values[:, top : top + CLIP, left : left + CLIP].reshape(len(values), -1).T for top, left in corners
    ]


def slovenia() -> Samples:
    samples = []
    for day in ("07-11", "08-30", "09-09"):
        with rasterio.open(DATA / "slovenia" / f"s2_l1c_2015-{day}.tif") as raster:
            samples.append(raster.read().reshape(raster.count, -1).T * 1e4)
    return samples


def california() -> Samples:
    series = pd.read_csv(DATA / "series" / "california.csv.gz").iloc[:, 3:].to_numpy() * 1e4
    return np.split(series, 36, axis=1)


def mato_grosso() -> Samples:
    bands = []
    for name in ("blue", "red", "nir", "mir"):
        with rasterio.open(DATA / "mato_grosso" / f"{name}.tif") as raster:
            bands.append(raster.read(masked=True).filled(np.nan).reshape(raster.count, -1) * 1e4)
    return list(np.stack(bands, axis=-1))


def trials(samples: Samples, has_record: bool) -> tuple[int, float, float]:
    """How many there are, and the shares refused as they are and with the offset."""
    complete = [sample[~np.isnan(sample).any(axis=1)] for sample in samples]
    complete = [sample for sample in complete if len(sample) > 500]
    plain = [Levels.of(sample) for sample in complete]
    lifted = [Levels.of(sample + SENTINEL_OFFSET) for sample in complete]
    trained = plain if has_record else [replace(levels, dark=None) for levels in plain]
    bands = [Band(f"B{number + 1}") for number in range(complete[0].shape[1])]
    pairs = np.random.default_rng(0).permutation(list(permutations(range(len(plain)), 2)))[:MOST_TRIALS]

    def share_refused(given: list[Levels]) -> float:
        return float(
            np.mean([bool(find_other_units(bands, given[one], trained[other])) for one, other in pairs])
        )

    return len(pairs), share_refused(plain), share_refused(lifted)


def main() -> None:
    data = {
        "North Dakota, other places": north_dakota(),
        "Slovenia, other clear dates": slovenia(),
        "California, any two dates of a year": california(),
        "Mato Grosso, any two dates, some cloudy": mato_grosso(),
    }
    print(header("imagery", "trials", "refused", "offset found", "the same, for models of formats 1 and 2"))
    for name, samples in data.items():
        count, refused, found = trials(samples, has_record=True)
        _, old_refused, old_found = trials(samples, has_record=False)
        print(
            row(name, f"{count:,}", f"{refused:.1%}", f"{found:.0%}", f"{old_refused:.1%}, {old_found:.0%}")
        )


if __name__ == "__main__":
    main()
