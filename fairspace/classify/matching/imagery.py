"""The checks of imagery against a model, in order."""

from __future__ import annotations

import numpy as np

from ...bands import is_time_stack, resampling, variables
from ...errors import InputError
from ...io.imagery import Imagery
from ...learning.classifier import Classifier
from ...options.imagery import Matching
from ...progress import Progress
from .order import find_other_bands
from .pairing import Pairing, pair_bands
from .record import Levels, sensors_of
from .season import choose_season
from .units import find_other_units

LARGEST_PIXEL_RATIO = 1.6
SAMPLED_WINDOWS = 12
MOST_WINDOWS_TRIED = 400
SAMPLE_SIDE = 64
MOST_SAMPLED_VALUES = 2**21


def match_imagery(
    imagery: Imagery, model: Classifier, matching: Matching, progress: Progress
) -> np.ndarray | None:
    """The matrix from the imagery's bands to the model's, or None if they are the same.

    The imagery is left with only the variables that the model needs.
    """
    pairing = pair_bands(imagery.bands, model.bands, by_position=matching.by_position)
    # A variable keeps all its dates, from which the gaps in the wanted ones are filled.
    needed = np.array([bool(band.name) for band in pairing.have])
    imagery.keep(needed)
    imagery.check(progress)
    matrix = _band_matrix(pairing, year=matching.year, progress=progress)[:, needed]
    if pairing.guessed:
        names = {band.key: band.name for band in pairing.wanted}
        pairs = [f"{name} as {names[key]}" for key, name in pairing.guessed.items()]
        progress.say(f"Bands are taken by position: {', '.join(pairs[:14])}.")
    if not matching.by_position:
        _check_sensor(imagery, model)
    _check_pixel_size(imagery, model)
    if not matching.any_values and (found := _sample_levels(imagery, matrix)):
        _check_values(imagery.name, pairing, found, _trained_levels(model), by_position=matching.by_position)
    is_same = matrix.shape[0] == matrix.shape[1] and (matrix.diagonal() == 1).all()
    return None if is_same else matrix


def _band_matrix(pairing: Pairing, year: int | None, progress: Progress) -> np.ndarray:
    if not is_time_stack(pairing.wanted):
        if year is not None:
            raise InputError(f"--year is {year}, but the model or the imagery has no dates. Leave it out.")
        return resampling(pairing.have, pairing.wanted)
    years = choose_season(pairing.have, pairing.wanted, year=year, progress=progress)
    return resampling(pairing.have, pairing.wanted, years)


def _check_sensor(imagery: Imagery, model: Classifier) -> None:
    trained = model.about.get("imagery", {}).get("sensors")
    found = sensors_of(imagery.bands)
    if trained and found and not set(found) & set(trained):
        raise InputError(
            f"The imagery {imagery.name} is from {found[0]}, but the model was trained on {trained[0]}, whose "
            "bands of the same numbers are other wavelengths. Train on this sensor, or give the bands of the "
            "model's wavelengths in its order and add --by-position."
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


def _check_values(name: str, pairing: Pairing, found: Levels, trained: Levels, by_position: bool) -> None:
    if evidence := find_other_units(pairing.wanted, found, trained):
        raise InputError(f"The imagery {name} {evidence}. If the values are right, add --any-values.")
    series = variables(pairing.wanted)
    guessed_rows = [] if by_position else [series[key][0] for key in pairing.guessed]
    if evidence := find_other_bands(guessed_rows, found, trained):
        raise InputError(
            f"Nothing names the bands of {name} as the model's, and {evidence}. Give the model's bands in its "
            "order; if these are they, add --by-position."
        )


def _trained_levels(model: Classifier) -> Levels:
    dark = model.about.get("imagery", {}).get("dark")
    encoder = model.encoder
    return Levels(
        mean=np.asarray(encoder.mean, np.float64),
        deviation=np.asarray(encoder.deviation, np.float64),
        dark=None if dark is None else np.array(dark),
    )


def _sample_levels(imagery: Imagery, matrix: np.ndarray) -> Levels | None:
    """Of the model's bands, from scattered windows that hold valid pixels."""
    most_pixels = MOST_SAMPLED_VALUES // SAMPLED_WINDOWS // len(imagery.bands)
    samples = []
    for window in imagery.grid.scattered_windows(size=SAMPLE_SIDE, count=MOST_WINDOWS_TRIED):
        values, valid = imagery.read(window)
        if valid.any():
            pixels = values[:, valid]
            samples.append(matrix @ pixels[:, :: pixels.shape[1] // most_pixels + 1])
        if len(samples) == SAMPLED_WINDOWS:
            break
    return Levels.of(np.hstack(samples).T) if samples else None
