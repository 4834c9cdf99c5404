"""The checks of imagery, or of a table of series, against a model, in order."""

from __future__ import annotations

import numpy as np
from rasterio.windows import Window

from ...bands import Band, is_time_stack, resampling, variables
from ...errors import InputError
from ...io.imagery import Imagery
from ...io.series.reading import SeriesTable
from ...learning.classifier import Classifier
from ...options.imagery import Matching
from ...progress import Progress
from .offsets import find_offset
from .order import find_other_bands
from .pairing import Pairing, pair_bands
from .record import Levels, sensors_of
from .sample import MOST_SAMPLED_VALUES, Sample
from .season import check_clear_dates, choose_season
from .units import find_other_units

LARGEST_PIXEL_RATIO = 1.6
SAMPLED_WINDOWS = 12
WINDOWS_OF_A_TILE = 3
FEWEST_PIXELS = 30


def match_imagery(
    imagery: Imagery, model: Classifier, matching: Matching, progress: Progress
) -> np.ndarray | None:
    """The matrix from the imagery's bands to the model's, or None if they are the same.

    The imagery is left with only the variables that the model needs.
    """
    name = f"imagery {imagery.name}"
    if "imagery" not in model.about and len(imagery.bands) > len(model.bands):
        _drop_alpha(imagery, band_count=len(model.bands))
    pairing = _pair(imagery.bands, model, matching=matching, progress=progress)
    imagery.keep(pairing.needed)
    imagery.check(progress)
    years = _years_later(pairing, year=matching.year, progress=progress)
    matrix = resampling(pairing.have, pairing.wanted, years)[:, pairing.needed]
    _check_pixel_size(imagery, model)
    whole = Window(0, 0, imagery.grid.width, imagery.grid.height)
    sample = Sample.of(imagery, whole, count=SAMPLED_WINDOWS)
    if is_time_stack(pairing.wanted) and len(sample.pixels):
        # However cloudy the training season was, the model can map it.
        is_training_season = years == 0 and set(model.bands) <= set(imagery.bands)
        is_strict = not (is_training_season or matching.any_values)
        check_clear_dates(
            sample.clear_days, pairing.wanted, years=years, is_strict=is_strict, progress=progress
        )
    _check_likeness(name, pairing, sample=sample.pixels @ matrix.T, model=model, matching=matching)
    if not matching.any_values:
        _check_tiles(imagery, pairing, matrix=matrix, model=model)
    is_same = matrix.shape[0] == matrix.shape[1] and (matrix.diagonal() == 1).all()
    return None if is_same else matrix


def match_series(
    table: SeriesTable, name: str, model: Classifier, matching: Matching, progress: Progress
) -> np.ndarray:
    """The matrix from the table's bands to the model's."""
    pairing = _pair(table.bands, model, matching=matching, progress=progress)
    years = _years_later(pairing, year=matching.year, progress=progress)
    matrix = resampling(pairing.have, pairing.wanted, years)
    thinned = table.values[pairing.needed, :: table.values.size // MOST_SAMPLED_VALUES + 1].T
    complete = thinned[~np.isnan(thinned).any(axis=1)]
    sample = complete @ matrix[:, pairing.needed].T
    _check_likeness(f"table {name}", pairing, sample=sample, model=model, matching=matching)
    return matrix


def _drop_alpha(imagery: Imagery, band_count: int) -> None:
    """Models of formats 1 and 2 were trained without any band that was tagged alpha."""
    is_alpha = imagery.tagged_alpha()
    if np.count_nonzero(~is_alpha) == band_count:
        imagery.keep(~is_alpha)


def _years_later(pairing: Pairing, year: int | None, progress: Progress) -> int:
    """From the model's season to the one that is mapped."""
    if is_time_stack(pairing.wanted):
        return choose_season(pairing.have, pairing.wanted, year=year, progress=progress)
    if year is not None:
        raise InputError(f"--year is {year}, but the model or the imagery has no dates. Leave it out.")
    return 0


def _pair(bands: list[Band], model: Classifier, matching: Matching, progress: Progress) -> Pairing:
    pairing = pair_bands(bands, model.bands, by_position=matching.by_position)
    if pairing.guessed:
        progress.say(f"Bands are taken by position: {pairing.describe_guesses()}.")
    return pairing


def _check_likeness(
    name: str, pairing: Pairing, sample: np.ndarray, model: Classifier, matching: Matching
) -> None:
    """`sample` is pixels by the model's bands."""
    if not matching.by_position:
        _check_sensor(
            name,
            found=sensors_of([band for band in pairing.have if band.name]),
            trained=model.about.get("imagery", {}).get("sensors"),
        )
    if matching.any_values or not len(sample):
        return
    found = Levels.of(sample)
    trained = _trained_levels(model)
    if evidence := find_other_units(pairing.wanted, found, trained):
        raise InputError(f"The {name} {evidence}. If the values are right, add --any-values.")
    if matching.by_position or len(sample) < FEWEST_PIXELS:
        return
    series = variables(pairing.wanted)
    if evidence := find_other_bands([series[key][0] for key in pairing.guessed], found, trained):
        raise InputError(
            f"Nothing names the bands of the {name} as the model's, and {evidence}. Give the model's bands in "
            "its order; if these are they, add --by-position."
        )


def _check_tiles(imagery: Imagery, pairing: Pairing, matrix: np.ndarray, model: Classifier) -> None:
    """Tiles of one mosaic can be of different baselines."""
    for path, footprint in imagery.tiles().items():
        sample = Sample.of(imagery, footprint, count=WINDOWS_OF_A_TILE).pixels @ matrix.T
        if len(sample) >= FEWEST_PIXELS and (
            evidence := find_offset(pairing.wanted, Levels.of(sample), _trained_levels(model))
        ):
            raise InputError(f"The tile {path} {evidence}. If the values are right, add --any-values.")


def _trained_levels(model: Classifier) -> Levels:
    encoder = model.encoder
    return Levels.recalled(model.about.get("imagery", {}), mean=encoder.mean, deviation=encoder.deviation)


def _check_sensor(name: str, found: list[str], trained: list[str] | None) -> None:
    others = sorted(set(found).difference(trained or found))
    if trained and others:
        raise InputError(
            f"The {name} is from {others[0]}, but the model was trained on {trained[0]}, whose bands of the same "
            "numbers are other wavelengths. Train on this sensor, or give the bands of the model's wavelengths "
            "in its order and add --by-position."
        )


def _check_pixel_size(imagery: Imagery, model: Classifier) -> None:
    size = imagery.grid.pixel_metres
    trained = model.about["pixel_metres"]
    comparable = imagery.grid.crs and model.about["area"]["crs"]
    if model.halo and comparable and max(size / trained, trained / size) > LARGEST_PIXEL_RATIO:
        raise InputError(
            f"The imagery {imagery.name} has {size:.3g} m pixels, but the model reads each pixel's neighbourhood "
            f"at {trained:.3g} m. Resample the imagery, or train with --neighbourhood off."
        )
