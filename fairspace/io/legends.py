"""Class names and colours, as rasters store them."""

from __future__ import annotations

import html
import re
from pathlib import Path

import pandas as pd
import pyogrio
import rasterio.shutil
from defusedxml import ElementTree
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from ..errors import InputError
from ..legend import Legend
from .classes import name_key
from .rasters import Raster
from .tables import column_named, read_table
from .values import numbers

# GDAL's codes for the type and the use of an attribute table's columns.
COLUMNS = (("Value", 0, 5), ("Class", 2, 2), ("Red", 0, 6), ("Green", 0, 7), ("Blue", 0, 8))


def read_legend(raster: Raster) -> Legend:
    """From the colour table, category names, attribute table, or the .vat.dbf that ArcGIS and the CDL use."""
    dataset = raster.dataset
    palette = dataset.colormap(1) if dataset.colorinterp[0] == ColorInterp.palette else {}
    colours = {code: _hex(rgba) for code, rgba in palette.items()}
    # rasterio has no call for names or attribute tables, but a VRT copy spells them out for any format.
    with MemoryFile(ext=".vrt") as copy:
        rasterio.shutil.copy(dataset, copy.name, driver="VRT")
        band = ElementTree.fromstring(copy.read()).find("VRTRasterBand")
    names = {code: item.text or "" for code, item in enumerate(band.iterfind("CategoryNames/Category"))}
    names |= {
        int(key[6:]): name
        for key, name in dataset.tags(1).items()
        if key[:6] == "CLASS_" and key[6:].lstrip("-").isdigit()
    }
    header = [field.findtext("Name") for field in band.iterfind("GDALRasterAttributeTable/FieldDefn")]
    table = pd.DataFrame([[cell.text for cell in row] for row in band.iter("Row")], columns=header)
    if table.empty and Path(raster.path + ".vat.dbf").is_file():
        table = pyogrio.read_dataframe(raster.path + ".vat.dbf", read_geometry=False)
    value = column_named(table, "value", "code", "min")
    codes = pd.to_numeric(table[value]).astype(int) if value else table.index
    name = column_named(
        table, "class", "class_name", "class_names", "name", "label", "category", "land_cover"
    )
    if name:
        names |= dict(zip(codes, table[name].fillna("").astype(str)))
    channels = [column_named(table, channel, channel[0]) for channel in ("red", "green", "blue")]
    if all(channels):
        rgb = table[channels].astype(float).to_numpy()
        colours |= dict(zip(codes, map(_hex, rgb * (255 if rgb.max(initial=0) <= 1 else 1))))
    return Legend((), {code: name.strip() for code, name in names.items() if name.strip()}, colours)


def with_legend_table(legend: Legend, path: str | None, codes_are_own: bool = True) -> Legend:
    """The legend with a table's names and colours. Rows are found by name where codes were only made up."""
    if not path:
        return legend
    table = read_table(path)
    code, name, colour = (
        column_named(table, *names)
        for names in (("code", "value", "id"), ("name", "class", "class_name", "label"), ("colour", "color"))
    )
    if code and codes_are_own:
        codes = pd.Series(numbers(table[code], path), table.index)
    elif name:
        codes = table[name].map(name_key).map({name_key(text): key for key, text in legend.names.items()})
    else:
        raise InputError(f"The legend {path} needs a column named {'code' if codes_are_own else 'name'}.")
    rows = table[codes.notna()].set_axis(codes.dropna().astype(int))
    names = {key: text for key, text in rows[name].items() if text} if name and codes_are_own else {}
    colours = (
        {key: "#" + text.lstrip("#").lower() for key, text in rows[colour].items() if text} if colour else {}
    )
    for text in colours.values():
        if not re.fullmatch("#[0-9a-f]{6}", text):
            raise InputError(f"The legend {path} holds the colour {text[1:]!r}. Write colours as #1b7837.")
    return Legend(legend.codes, legend.names | names, legend.colours | colours)


def name_tags(legend: Legend) -> dict[str, str]:
    """Band metadata that keeps the names inside the GeoTIFF, should its sidecar be lost."""
    return {f"CLASS_{code}": name for code, name in legend.names.items()}


def write_attribute_table(path: Path, legend: Legend) -> None:
    """The sidecar from which QGIS and ArcGIS build a legend of just these classes."""
    header = "".join(
        f'<FieldDefn index="{index}"><Name>{name}</Name><Type>{kind}</Type><Usage>{use}</Usage></FieldDefn>'
        for index, (name, kind, use) in enumerate(COLUMNS)
    )
    rows = ""
    for index, code in enumerate(legend.codes):
        cells = (code, html.escape(legend.name(code)), *bytes.fromhex(legend.colours[code][1:]))
        rows += f'<Row index="{index}">{"".join(f"<F>{cell}</F>" for cell in cells)}</Row>\n'
    table = f'<GDALRasterAttributeTable tableType="thematic">{header}\n{rows}</GDALRasterAttributeTable>'
    text = f'<PAMDataset><PAMRasterBand band="1">{table}</PAMRasterBand></PAMDataset>\n'
    Path(f"{path}.aux.xml").write_text(text, encoding="utf-8")


def _hex(channels: tuple[float, ...]) -> str:
    return "#" + bytes(round(channel) for channel in channels[:3]).hex()
