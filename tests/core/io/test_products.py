import json
import shutil

import numpy as np
import pytest
import rasterio
from scenes import TRANSFORM, needs_data, pixel_box, read, write_layer, write_raster

from benchmarks.datasets import DATA
from fairspace import api
from fairspace.errors import InputError
from fairspace.io.imagery import Imagery

JP2 = {"driver": "JP2OpenJPEG", "reversible": "yes", "quality": 100}
AT_20_M = TRANSFORM @ TRANSFORM.scale(2 / 3)


def safe(folder, day="20230805", level="2A", offset=-1000, counts=3000, tile="T14TNT", left=0, classes=4):
    """A product of 30 x 30 pixels at 20 m with B04 and, at 10 m, B08, in ESA's partitionings."""
    root = folder / f"S2A_MSIL{level}_{day}T170901_N0509_R112_{tile}_{day}T230000.SAFE"
    images = root / "GRANULE" / f"L{level}_{tile}_A042_{day}T171500" / "IMG_DATA"
    kind = "BOA_" if level == "2A" else ""
    offsets = "".join(
        f'<{kind or "RADIO_"}ADD_OFFSET band_id="{n}">{offset}</{kind or "RADIO_"}ADD_OFFSET>'
        for n in range(13)
        if offset
    )
    bands = {
        "B04": (20, np.full((30, 30), counts)),
        "B08": (10, np.tile([[0, 4000], [5000, 6000]], (30, 30))),
    }
    for band, (metres, values) in (
        bands | {"SCL": (20, np.broadcast_to(classes, (30, 30)))} if kind else bands
    ).items():
        path = images / (
            f"R{metres}m/{tile}_{day}T170901_{band}_{metres}m.jp2"
            if kind
            else f"{tile}_{day}T170901_{band}.jp2"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        write_raster(
            path,
            values.astype(np.uint16),
            AT_20_M @ TRANSFORM.translation(left, 0) @ TRANSFORM.scale(metres / 20),
            **JP2,
        )
    quantum = f"<{kind}QUANTIFICATION_VALUE>10000</{kind}QUANTIFICATION_VALUE>"
    (root / f"MTD_MSIL{level}.xml").write_text(
        f'<n1:Product xmlns:n1="urn:x"><n1:General_Info>{quantum}{offsets}</n1:General_Info></n1:Product>'
    )
    return root


@pytest.fixture
def imported(tmp_path):
    def run(product, **options):
        api.import_product(product=product, **{"bands": "b4,B08"} | options, out=tmp_path / "stack.tif")
        return read(tmp_path / "stack.tif")

    return run


@pytest.mark.parametrize(("level", "offset"), [("2A", -1000), ("2A", 0), ("1C", -1000)])
def test_the_offset_comes_from_the_metadata_and_fill_stays_out_of_averages(tmp_path, imported, level, offset):
    product = safe(tmp_path, "20190805", level, offset)
    archive = shutil.make_archive(tmp_path / "é product", "zip", tmp_path, product.name)
    for source in (product, archive, next(product.glob("MTD*")), sorted(product.rglob("*.jp2"))):
        assert imported(source)[:, 5, 5] == pytest.approx(np.add([3000, 5000], offset) / 1e4)


def test_clouds_tiles_dates_medians_and_an_area(tmp_path, imported):
    cloudy = np.tile(np.arange(30) % 12, (30, 1))
    products = [
        safe(tmp_path, classes=cloudy),
        safe(tmp_path, tile="T14TPT", left=20, counts=4000),
        safe(tmp_path, "20230815", counts=5000),
        safe(tmp_path, "20230825", counts=9000),
    ]
    stack = imported(products, bands="B04")
    assert [str(band) for band in Imagery([str(tmp_path / "stack.tif")]).bands] == [
        f"2023-08-{day} B04" for day in ("05", "15", "25")
    ]
    assert np.flatnonzero(np.isnan(stack[0, 0])).tolist() == [0, 1, 3, 8, 9, 10, 12, 13, 15]
    assert stack[0, 0, [2, 20, 23, 49]] == pytest.approx([0.2, 0.3, 0.2, 0.3])
    area = write_layer(
        tmp_path / "area.gpkg", [pixel_box(0, 4, 0, 4).difference(pixel_box(2, 4, 2, 4))], "EPSG:4326"
    )
    median = imported(products, bands="B04", composite="median", area=area)
    assert median.shape == (6, 6)
    assert median[[0, 0, 5], [0, 2, 5]] == pytest.approx([0.6, 0.4, np.nan], nan_ok=True)


def test_a_missing_file_is_named(tmp_path, imported):
    product = safe(tmp_path)
    with pytest.raises(InputError, match="lacks the file of B02, B03, B05"):
        imported(product, bands=None)
    next(product.rglob("*SCL*.jp2")).unlink()
    with pytest.raises(InputError, match="lacks its SCL"):
        imported(product)
    assert imported(product, keep_clouds=True)[0, 0, 0] == pytest.approx(0.2)


def test_loose_bands_get_the_offset_exactly_once(tmp_path, imported):
    folder, options = tmp_path / "S2A_14TNT_20230805_0_L2A", {"bands": "B04", "keep_clouds": True}
    folder.mkdir()
    band = write_raster(folder / "B04.tif", np.full((9, 9), 500, np.uint16))
    with pytest.raises(InputError, match="Nothing says whether"):
        imported(folder, **options)
    assert imported(folder, **options, offset=0)[0, 0] == pytest.approx(0.05)
    shutil.copy(next(safe(tmp_path).glob("MTD*")), folder)
    with pytest.raises(InputError, match="too low to still carry it"):
        imported(folder, **options)
    (folder / f"{folder.name}.json").write_text(
        json.dumps(
            {"properties": {"s2:processing_baseline": "05.09", "earthsearch:boa_offset_applied": True}}
        )
    )
    assert imported(folder, **options)[0, 0] == pytest.approx(0.05)
    with rasterio.open(write_raster(band, np.full((9, 9), 1500, np.uint16)), "r+") as raster:
        raster.scales, raster.offsets = [1e-4], [-0.1]
    assert imported(folder, **options)[0, 0] == pytest.approx(0.05)


def test_appeears_layers(tmp_path, imported):
    for day in ("doy2018001", "doy2018017000000"):
        for layer, values in {
            "NDVI": np.int16([[8000, -3000, 5000, -1000]]),
            "pixel_reliability": np.int8([[0, 1, 3, 2]]),
        }.items():
            write_raster(tmp_path / f"MOD13Q1.061__250m_16_days_{layer}_{day}_aid0001.tif", values)
    assert imported(tmp_path, bands=None)[1, 0] == pytest.approx([0.8, np.nan, np.nan, -0.1], nan_ok=True)


@needs_data
@pytest.mark.parametrize(
    ("satellite", "bands", "size", "offset"), [("S2A", "B04,B8A", "60m", -1000), ("S2B", None, "20m", 0)]
)
def test_real_products_against_their_raw_counts(imported, satellite, bands, size, offset):
    [product] = (DATA / "formats").glob(f"{satellite}*.SAFE")
    counts, classes = (
        read(next(product.rglob(f"*{name}.jp2"))).astype(float) for name in (f"B8A_{size}", "SCL_20m")
    )
    classes = classes[1::3, 1::3] if size == "60m" else classes
    expected = np.where(
        (counts == 0) | np.isin(classes, [0, 1, 3, 8, 9, 10]), np.nan, (counts + offset) / 10_000
    )
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(
        imported(product, bands=bands)[1 if bands else 7], expected, rtol=1e-5, atol=1e-7
    )
