"""Rasters reach the engine as QGIS shows them, with their dates."""

import csv
from pathlib import Path

import numpy as np
import processing
import pytest
from osgeo import gdal, osr
from qgis.core import QgsCoordinateReferenceSystem, QgsRasterLayer, QgsRasterRange, QgsVectorLayer

JUNE = ["2020-06-01", "2020-06-02", "2020-06-03"]
PLACE = (-95, 0.5, 0, 45, 0, -0.5)


def write_netcdf(path, names, has_crs):
    """Each variable is 10, 20 and 30 on three days, but 2 in the west, packed in halves."""
    dataset = gdal.GetDriverByName("netCDF").CreateMultiDimensional(str(path))
    root = dataset.GetRootGroup()
    axes = {
        "time": ("TEMPORAL", [0, 1, 2], "days since 2020-06-01"),
        "lat": ("HORIZONTAL_Y", np.arange(44.75, 40, -0.5), "degrees_north"),
        "lon": ("HORIZONTAL_X", np.arange(-94.75, -90, 0.5), "degrees_east"),
    }
    dimensions = []
    for name, (kind, values, units) in axes.items():
        dimensions.append(root.CreateDimension(name, kind, None, len(values)))
        axis = root.CreateMDArray(name, dimensions[-1:], gdal.ExtendedDataType.Create(gdal.GDT_Float64))
        axis.Write(np.array(values, float))
        axis.SetUnit(units)
    counts = np.int16([20, 40, 60])[:, None, None] * np.ones((10, 10), np.int16)
    counts[..., :4] = 4
    for name in names:
        variable = root.CreateMDArray(name, dimensions, gdal.ExtendedDataType.Create(gdal.GDT_Int16))
        variable.SetScale(0.5)
        if has_crs:
            variable.SetSpatialRef(osr.SpatialReference(osr.SRS_WKT_WGS84_LAT_LONG))
        variable.Write(counts)
    return str(path)


def zonal_means(images, tmp_path):
    zones = QgsVectorLayer(
        '{"type": "Feature", "properties": {"id": "a"}, "geometry": {"type": "Polygon", "coordinates": '
        "[[[-94, 41], [-92, 41], [-92, 43], [-94, 43], [-94, 41]]]}}",
        "zones",
    )
    inputs = {"IMAGES": images, "ZONES": zones, "ID_FIELD": "id", "OUTPUT": str(tmp_path / "series.csv")}
    with Path(processing.run("fairspace:zonalseries", inputs)["OUTPUT"]).open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    return header[2:], [row[1] for row in rows], [float(row[2]) for row in rows]


@pytest.mark.parametrize("has_crs", [True, False])
def test_a_netcdf_file_keeps_its_time_axis(plugin, tmp_path, has_crs):
    path = write_netcdf(tmp_path / "météo_19990101.nc", ["tmax"], has_crs)
    assert zonal_means([path], tmp_path) == (["tmax"], JUNE, [6, 11, 16])


def test_every_variable_of_a_netcdf_file_is_taken(plugin, tmp_path):
    path = write_netcdf(tmp_path / "weather.nc", ["tmax", "tmin"], has_crs=True)
    assert zonal_means([path], tmp_path) == (["tmax", "tmin"], JUNE, [6, 11, 16])


def test_a_netcdf_variable_with_a_crs_and_nodata_set_in_qgis(plugin, tmp_path):
    path = write_netcdf(tmp_path / "weather.nc", ["tmax", "tmin"], has_crs=False)
    layers = [QgsRasterLayer(f'NETCDF:"{path}":{name}', name) for name in ("tmax", "tmin")]
    for layer in layers:
        layer.setCrs(QgsCoordinateReferenceSystem("EPSG:4269"))
    for band in (1, 2, 3):
        layers[0].dataProvider().setUserNoDataValue(band, [QgsRasterRange(2, 4)])
    assert zonal_means(layers, tmp_path) == (["tmax", "tmin"], JUNE, [10, 20, 30])


def test_a_copy_keeps_the_date_of_its_folder(plugin, tmp_path):
    layers = []
    for number, day in enumerate(JUNE):
        (tmp_path / day).mkdir()
        with gdal.GetDriverByName("GTiff").Create(str(tmp_path / day / "B04.tif"), 10, 10) as dataset:
            dataset.SetGeoTransform(PLACE)
            dataset.GetRasterBand(1).Fill(number + 1)
        layers.append(QgsRasterLayer(str(tmp_path / day / "B04.tif")))
        layers[-1].setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    assert zonal_means(layers, tmp_path) == (["B04"], JUNE, [1, 2, 3])
