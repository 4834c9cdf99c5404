"""One time stack, and the many ways in which it is delivered."""

from datetime import date

import numpy as np
from rasterio.windows import Window
from scenes import CRS, TRANSFORM, write_raster
from scipy.io import netcdf_file

DAYS = [date(2020, 5, 1), date(2020, 6, 1), date(2020, 7, 1)]
VARIABLES = ["B2", "B3", "B4", "B8"]
# How a missing value is stored: the type, the value, and whether a nodata tag says so.
STORAGES = [
    ("float32", np.nan, False),
    ("float32", -9999.9, False),
    ("float32", -99999, False),
    ("float32", -3.4028235e38, False),
    ("float32", 9.96921e36, False),
    ("float32", 1e20, False),
    ("float32", 0, False),
    ("float64", -1.7e308, True),
    ("float64", -999.9, False),
    ("int32", -1234567, False),
    ("int16", -999, False),
    ("int16", -28672, False),
    ("int16", 32767, False),
    ("int16", -1, True),
    ("int16", -1, False),
    ("int16", -32000, False),
    ("uint16", 65535, False),
    ("uint16", 0, False),
    ("uint16", 0, True),
]
LAYOUTS = ["one file", "by date", "by variable", "by band", "counted", "scene ids"]
TILINGS = [None, "exact", "overlapping"]


def whole(imagery):
    return Window(0, 0, imagery.grid.width, imagery.grid.height)


def cloudy_stack(classes, rng):
    """Dates by variables by rows by columns, with a margin on every date and a cloud on the second."""
    spectra = np.random.default_rng(5).uniform(900, 3500, (len(DAYS), len(VARIABLES), 256))
    values = (spectra[..., classes] + rng.normal(0, 700, spectra[..., classes].shape)).clip(1).round()
    values[..., :5, :] = np.nan
    values[1, :, 20:50, 10:60] = np.nan
    return values


def deliver(folder, values, storage, layout, tiling, rng):
    """The options `image` and `dates` for the stack, saved in this way."""
    dtype, fill, is_tagged = storage
    stored = np.where(np.isnan(values), fill, values).astype(dtype)
    folder.mkdir(parents=True)
    paths = []
    for suffix, rows, columns in _tiles(values.shape[-1], tiling, rng):
        transform = TRANSFORM @ TRANSFORM.translation(columns.start, rows.start)
        for stem, bands, names in _files(stored[..., rows, columns], layout):
            path = folder / f"{stem}{suffix}.tif"
            write_raster(path, bands, transform, CRS, names=names, nodata=fill if is_tagged else None)
            paths.append(str(path))
    dates = ",".join(map(str, DAYS)) if layout in ("counted", "by variable") else None
    return {"image": paths, "dates": dates}


def _tiles(side, tiling, rng):
    if tiling is None:
        return [("", slice(0, side), slice(0, side))]
    cut = int(rng.integers(side // 3, side // 2))
    spans = [slice(0, cut + (4 if tiling == "overlapping" else 0)), slice(cut, side)]
    tiles = [
        (f"-{rows.start:010d}-{columns.start:010d}", rows, columns) for rows in spans for columns in spans
    ]
    return [tiles[index] for index in rng.permutation(len(tiles))]


def _files(stored, layout):
    if layout == "by date":
        return [(f"s2_{day}", bands, VARIABLES) for day, bands in zip(DAYS, stored)]
    if layout == "by variable":
        return [(name, stored[:, index], None) for index, name in enumerate(VARIABLES)]
    if layout == "by band":
        return [
            (f"HLS.S30.T14TNT.{day:%Y%j}T170851.v2.0.{name}", band, None)
            for day, bands in zip(DAYS, stored)
            for name, band in zip(VARIABLES, bands)
        ]
    spelling = {
        "one file": "{day} {name}",
        "counted": "{count}_{name}",
        "scene ids": "{day:%Y%m%d}T102031_{day:%Y%m%d}T10250{count}_T14TNT_{name}",
    }[layout]
    names = [spelling.format(day=day, name=name, count=n) for n, day in enumerate(DAYS) for name in VARIABLES]
    return [("export", stored.reshape(-1, *stored.shape[2:]), names)]


def write_netcdf(path, variables, axes, units="days since 2020-06-01", calendar=None, **attributes):
    """`axes` maps time, lat and lon to their values, in the order of the variables' dimensions."""
    units_of = {"time": units, "lat": "degrees_north", "lon": "degrees_east"}
    with netcdf_file(path, "w") as file:
        file.Conventions = "CF-1.6"
        for name, values in axes.items():
            file.createDimension(name, len(values))
            axis = file.createVariable(name, "d", (name,))
            axis[:] = values
            axis.units = units_of[name]
        if calendar:
            file.variables["time"].calendar = calendar
        file.createDimension("ends", 2)
        file.createVariable("time_bnds", "d", ("time", "ends"))[:] = 0
        for name, values in variables.items():
            variable = file.createVariable(name, values.dtype.char, tuple(axes))
            variable[:] = values
            for key, value in attributes.items():
                setattr(variable, key, value)
    return str(path)
