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
SAMPLED_ROWS = 64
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
    """In a raster with no nodata value, a nameless 0 around the other classes may be its background, or the sea."""
    if not isinstance(labels, ClassRaster) or labels.nodata is not None:
        return
    for code in set(USUAL_FILLS).intersection(suspects).difference(labels.legend.names):
        if _surrounds_the_rest(ClassRaster(labels.source), code):
            raise InputError(
                f"The labels {labels.source} have no nodata value, and their classes lie on a ground of {code}. If "
                f"{code} means unlabelled, give --ignore {code}. If it is a class, name it in --legend."
            )


def _surrounds_the_rest(raster: ClassRaster, code: int) -> bool:
    """Whether the code fills nearly all of the raster's rim, or most of the rim and most of the inside."""
    height, width = raster.grid.shape
    rows = np.linspace(0, height - 1, SAMPLED_ROWS).astype(int).tolist()
    filled = np.stack([raster.stored(Window(0, row, width, 1)) == code for row in rows])
    rim = (filled[[0, -1]].mean() + filled[:, [0, -1]].mean()) / 2
    return bool(rim >= FILLED_RIM or min(rim, filled.mean()) > 1 / 2)
