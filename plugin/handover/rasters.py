"""Copies of raster layers. GDAL is imported late throughout, as it would slow the start of QGIS."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProviderRegistry,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterPipe,
)

from ...fairspace.errors import InputError, OutputError
from ..resources import tr

# Formats that the engine's GDAL reads. Others, HDF4 among them, are copied by QGIS's.
PLAIN_RASTERS = (".tif", ".tiff", ".img", ".jp2", ".vrt")
NETCDF = (".nc", ".nc4", ".cdf")
# They describe the stored numbers, and a rendered copy holds the scaled ones.
PACKING = ("missing_value", "_FillValue", "scale_factor", "add_offset")


def file_of(layer: QgsMapLayer) -> str:
    """The file behind a layer, which may be one variable of it. Empty for a web service."""
    source = str(layer.source())
    if source.count('"') >= 2 and layer.providerType() in ("gdal", "mdal"):
        return source.split('"')[1]
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), source)
    return "".join(str(parts.get(key) or "") for key in ("vsiPrefix", "path", "vsiSuffix"))


def is_netcdf(source: str) -> bool:
    return source.lower().endswith(NETCDF) or source.upper().startswith("NETCDF:")


def reopen(path: str, name: str) -> QgsRasterLayer:
    layer = QgsRasterLayer(path, name, "gdal")
    if not layer.isValid():
        raise InputError(
            tr("{} is no raster, or holds several. Add the one to use as a raster layer.").format(name)
        )
    return layer


def has_user_nodata(layer: QgsRasterLayer) -> bool:
    provider = layer.dataProvider()
    return any(provider.userNoDataValues(band) for band in range(1, layer.bandCount() + 1))


def has_own_crs(layer: QgsRasterLayer) -> bool:
    """Whether the layer was given another CRS than its file's."""
    return bool(layer.crs() != layer.dataProvider().crs())


def engine_reads(source: str) -> bool:
    if is_netcdf(source):
        return True
    if not source.lower().endswith(PLAIN_RASTERS):
        return False
    with _reading(source) as gdal:
        files = gdal.Open(source).GetFileList() or []
    return not any(".hdf" in name.lower() for name in files)


def translate(source: str, path: str, name: str, crs: str | None) -> None:
    """To a VRT or a GeoTIFF, by the path's suffix. Both keep the names, the time axis and the scaling."""
    options = [] if path.endswith(".vrt") else ["TILED=YES", "BIGTIFF=IF_SAFER"]
    with _reading(name) as gdal:
        gdal.Translate(path, source, outputSRS=crs, creationOptions=options)


def subdatasets(path: str) -> list[str]:
    with _reading(path) as gdal:
        return [source for source, _ in gdal.Open(path).GetSubDatasets()]


def render(layer: QgsRasterLayer, path: str, context: QgsProcessingContext) -> None:
    """For web services, virtual rasters, and nodata values set in the layer's properties."""
    provider = layer.dataProvider()
    if not (provider.xSize() and provider.ySize()):
        raise InputError(
            tr("The layer {} has no pixel size of its own. Export it to a GeoTIFF first.").format(
                layer.name()
            )
        )
    pipe = QgsRasterPipe()
    pipe.set(provider.clone())
    status = QgsRasterFileWriter(path).writeRaster(
        pipe, provider.xSize(), provider.ySize(), provider.extent(), layer.crs(), context.transformContext()
    )
    if status != Qgis.RasterFileWriterResult.Success:
        raise OutputError(tr("Cannot copy the raster {}. Check the free disk space.").format(layer.name()))
    if layer.providerType() == "gdal":
        _copy_descriptions(layer.source(), path)


def _copy_descriptions(source: str, path: str) -> None:
    """The names, dates and roles of the bands, which QGIS's writer drops."""
    with _reading(source) as gdal:
        original = gdal.Open(source)
        copy = gdal.Open(path, gdal.GA_Update)
        copy.SetMetadata({**original.GetMetadata(), "AREA_OR_POINT": "Area"})
        for number in range(1, min(original.RasterCount, copy.RasterCount) + 1):
            band = original.GetRasterBand(number)
            twin = copy.GetRasterBand(number)
            twin.SetDescription(band.GetDescription())
            twin.SetMetadata({key: text for key, text in band.GetMetadata().items() if key not in PACKING})
            if band.GetColorInterpretation() == gdal.GCI_AlphaBand:
                twin.SetColorInterpretation(gdal.GCI_AlphaBand)


@contextmanager
def _reading(name: str) -> Iterator[Any]:
    from osgeo import gdal

    try:
        with gdal.ExceptionMgr():
            yield gdal
    except RuntimeError as error:
        raise InputError(
            tr(
                "Cannot read the raster {}: {} Check that it is whole, and that this QGIS reads its format."
            ).format(name, error)
        ) from error
