"""Labels that cannot be used, each with its cause and its remedy."""

from __future__ import annotations

import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from ..errors import InputError
from ..io.classes import background_codes
from ..io.labels import ClassRaster, FeatureLabels, Labels
from ..io.vectors import shapes_on
from ..legend import Legend

# What rasterising and clipping leave where there is nothing.
USUAL_FILLS = (0, 255, 65535)
FILLED_RIM = 0.95
MOST_CONTRADICTED = 1 / 3


def no_usable_labels(labels: Labels) -> InputError:
    """For labels that give no sample at all on their grid."""
    if isinstance(labels, ClassRaster):
        return InputError(
            f"No label of {labels.source} lies on the raster: where they overlap, every pixel is nodata, background "
            "or ignored. Check the labels' area, their nodata value and --ignore."
        )
    if np.isnan(labels.codes).all():
        return InputError(
            f"Every class of {labels.source} is ignored or is background: {labels.legend.listing()}. "
            "Check --ignore and --class-field."
        )
    if shapely.intersects(labels.shapes, labels.grid.outline).any():
        return InputError(
            f"The polygons of {labels.source} overlap others of another class everywhere on the raster. "
            "Remove the overlaps, or filter the labels to one year."
        )
    west, south, east, north = labels.frame.total_bounds
    return InputError(
        f"No label of {labels.source} lies on the raster. They run from {west:g}, {south:g} to {east:g}, {north:g}. "
        + (
            "Their x and y are swapped: exchange them."
            if _are_swapped(labels)
            else "Check both CRSs, and the area."
        )
    )


def _are_swapped(labels: FeatureLabels) -> bool:
    swapped = labels.frame.set_geometry(labels.frame.affine_transform([0, 1, 1, 0, 0, 0]))
    return bool(shapely.intersects(shapes_on(swapped, labels.grid, labels.source), labels.grid.outline).any())


def check_no_contradictions(labels: FeatureLabels) -> None:
    """Labels of several years, with nothing to say so, give many places two classes."""
    classed = np.flatnonzero(~shapely.is_empty(labels.shapes))
    places = pd.DataFrame(shapely.bounds(labels.shapes[classed]))
    classes = pd.Series(labels.codes[classed]).groupby([places[side] for side in places]).transform("nunique")
    share = (classes > 1).mean()
    if share > MOST_CONTRADICTED:
        raise InputError(
            f"{share:.0%} of the labels {labels.source} repeat a place with another class. If they are of several "
            "years, filter them to one, or name their dates with --start-field and --end-field."
        )


def check_classes_to_train(labels: Labels, classes: Legend) -> None:
    """`classes` are those on the imagery."""
    if len(classes) < 2:
        background = labels.legend.only(background_codes(labels.legend))
        hint = (
            f" To train {background.listing()} too, give it another name, as with --legend."
            if background
            else ""
        )
        raise InputError(
            f"The labels {labels.source} have only one class on the imagery, {classes.listing()}. "
            f"At least two are needed.{hint}"
        )
    # With two classes, the fill is the other side of a mask.
    if len(classes) > 2:
        check_no_untagged_fill(labels, classes.codes)


def check_no_untagged_fill(labels: Labels, suspects: tuple[int, ...]) -> None:
    """A nameless 0 all round a raster with no nodata value may be its background, or the sea."""
    if not isinstance(labels, ClassRaster) or labels.nodata is not None:
        return
    for code in set(USUAL_FILLS).intersection(suspects).difference(labels.legend.names):
        if _rim_share(ClassRaster(labels.source), code) >= FILLED_RIM:
            raise InputError(
                f"The labels {labels.source} have no nodata value, and {code} all round their edge. If {code} means "
                f"unlabelled, give --ignore {code}. If it is a class, name it in --legend."
            )


def _rim_share(raster: ClassRaster, code: int) -> float:
    height, width = raster.grid.shape
    ends = [Window(0, row, width, 1) for row in (0, height - 1)]
    sides = [Window(column, 0, 1, height) for column in (0, width - 1)]
    rim = np.concatenate([raster.stored(window) for window in ends])
    # The sides cost more, since a striped file must be read whole.
    if (rim != code).sum() <= (1 - FILLED_RIM) * 2 * (height + width):
        rim = np.concatenate([rim, *(raster.stored(window) for window in sides)])
    return float((rim == code).mean())
