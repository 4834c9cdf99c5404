"""Class names and colours, as rasters store them."""

from __future__ import annotations

import html
import re
from pathlib import Path
from typing import Any

import pandas as pd
import rasterio.shutil
from defusedxml import ElementTree
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from ..legend import Legend
from .legendtables import NAME_HEADINGS, channel_colours, hex_colour
from .rasters import Raster
from .tables import column_named
from .vectors import read_attributes

# GDAL's codes for the type and the use of an attribute table's columns.
COLUMNS = (("Value", 0, 5), ("Class", 2, 2), ("Red", 0, 6), ("Green", 0, 7), ("Blue", 0, 8))
NAME_USAGE = "2"
NAME_TAG = re.compile(r"CLASS_(-?\d+)")


def read_legend(raster: Raster) -> Legend:
    """From the colour table, category names, attribute table, or the .vat.dbf that ArcGIS and the CDL use."""
    dataset = raster.dataset
    palette = dataset.colormap(1) if dataset.colorinterp[0] == ColorInterp.palette else {}
    colours = {code: hex_colour(rgba) for code, rgba in palette.items()}
    band = _band_element(dataset)
    names = {code: item.text or "" for code, item in enumerate(band.iterfind("CategoryNames/Category"))}
    names |= {int(tag[1]): name for key, name in dataset.tags(1).items() if (tag := NAME_TAG.fullmatch(key))}
    table = _attribute_table(band)
    if table.empty and Path(raster.path + ".vat.dbf").is_file():
        table = read_attributes(raster.path + ".vat.dbf")
    legend = Legend((), names, colours).overlaid(_legend_of_table(table))
    return Legend(
        (), {code: name.strip() for code, name in legend.names.items() if name.strip()}, legend.colours
    )


def _band_element(dataset: Any) -> Any:
    """rasterio has no call for names or attribute tables, but a VRT copy spells them out for any format."""
    with MemoryFile(ext=".vrt") as copy:
        rasterio.shutil.copy(dataset, copy.name, driver="VRT")
        return ElementTree.fromstring(copy.read()).find("VRTRasterBand")


def _attribute_table(band: Any) -> pd.DataFrame:
    fields = band.findall("GDALRasterAttributeTable/FieldDefn")
    rows = [[cell.text for cell in row] for row in band.iter("Row")]
    table = pd.DataFrame(rows, columns=[field.findtext("Name") for field in fields])
    declared = [field.findtext("Name") for field in fields if field.findtext("Usage") == NAME_USAGE]
    return table.assign(name=table[declared[0]]) if declared else table


def _legend_of_table(table: pd.DataFrame) -> Legend:
    """A table with no column of values has a row for each code from 0."""
    if value_column := column_named(table, "value", "code", "min"):
        codes = pd.to_numeric(table[value_column], errors="coerce").dropna().astype(int)
        table = table.loc[codes.index].set_axis(codes)
    worded = table[
        [name for name in table.columns if pd.to_numeric(table[name], errors="coerce").isna().all()]
    ]
    only_text = worded.columns[0] if len(worded.columns) == 1 else None
    name_column = column_named(worded, *NAME_HEADINGS) or column_named(table, "name") or only_text
    names = table[name_column].fillna("").astype(str).to_dict() if name_column else {}
    return Legend((), names, channel_colours(table))


def name_tags(legend: Legend) -> dict[str, str]:
    """Band metadata that keeps the names inside the GeoTIFF, should its sidecar be lost."""
    return {f"CLASS_{code}": name for code, name in legend.names.items()}


def write_attribute_table(path: Path, legend: Legend) -> None:
    """The sidecar from which QGIS and ArcGIS build a legend of just these classes."""
    header = "".join(
        f'<FieldDefn index="{index}"><Name>{name}</Name><Type>{kind}</Type><Usage>{use}</Usage></FieldDefn>'
        for index, (name, kind, use) in enumerate(COLUMNS)
    )
    rows = "".join(_row(index, code, legend) for index, code in enumerate(legend.codes))
    table = f'<GDALRasterAttributeTable tableType="thematic">{header}\n{rows}</GDALRasterAttributeTable>'
    text = f'<PAMDataset><PAMRasterBand band="1">{table}</PAMRasterBand></PAMDataset>\n'
    Path(f"{path}.aux.xml").write_text(text, encoding="utf-8")


def _row(index: int, code: int, legend: Legend) -> str:
    red, green, blue = bytes.fromhex(legend.colours[code][1:])
    cells = "".join(f"<F>{cell}</F>" for cell in (code, html.escape(legend.name(code)), red, green, blue))
    return f'<Row index="{index}">{cells}</Row>\n'
