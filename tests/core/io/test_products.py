import json
import shutil

import numpy as np
import pytest
import rasterio
from pyproj import Transformer
from rasterio.enums import Resampling
from rasterio.transform import from_origin
from rasterio.vrt import WarpedVRT
from scenes import CRS, TRANSFORM, needs_data, pixel_box, read, write_layer, write_raster

from benchmarks.datasets import DATA
from fairspace import api
from fairspace.errors import InputError
from fairspace.io.imagery import Imagery
from fairspace.io.products import reflectance, stacking
from fairspace.io.rasters import Raster

JP2 = {"driver": "JP2OpenJPEG", "reversible": "yes", "quality": 100}
AT_20_M = TRANSFORM @ TRANSFORM.scale(2 / 3)


def safe(folder, day="20230805", level="2A", offset=-1000, counts=3000, tile="T14TNT", left=0, classes=4):
    """A product of 30 x 30 pixels at 20 m with B04 and, at 10 m, B08, laid out as ESA does."""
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
    if level == "1C":
        (images.parent / "QI_DATA").mkdir()
        write_level_1_mask(images.parent / "QI_DATA", is_raster=bool(offset))
    quantum = f"<{kind}QUANTIFICATION_VALUE>10000</{kind}QUANTIFICATION_VALUE>"
    (root / f"MTD_MSIL{level}.xml").write_text(
        f'<n1:Product xmlns:n1="urn:x"><n1:General_Info>{quantum}{offsets}</n1:General_Info></n1:Product>'
    )
    return root


def write_level_1_mask(folder, is_raster):
    """Cloud on rows 12 to 20 but for a hole in their middle, and cirrus on rows 24 to 26."""
    if is_raster:
        flags = np.zeros((3, 10, 10), np.uint8)
        flags[0, 4:7] = 1
        flags[0, 5, 5] = 0
        flags[1, 8] = 1
        flags[2, 0] = 1  # Snow.
        write_raster(folder / "MSK_CLASSI_B00.jp2", flags, AT_20_M @ TRANSFORM.scale(3), **JP2, ycc="no")
        return

    def ring(kind, *box):
        positions = " ".join(f"{x:.0f} {y:.0f}" for x, y in pixel_box(*box).exterior.coords)
        listed = f'<gml:posList srsDimension="2">{positions}</gml:posList>'
        return f"<gml:{kind}><gml:LinearRing>{listed}</gml:LinearRing></gml:{kind}>"

    polygons = [
        ring("exterior", 8, 14, 0, 20) + ring("interior", 10, 12, 10, 12),
        ring("exterior", 16, 18, 0, 20),
    ]
    members = "".join(
        f"<eop:MaskFeature><eop:extentOf><gml:Polygon>{rings}</gml:Polygon></eop:extentOf></eop:MaskFeature>"
        for rings in polygons
    )
    (folder / "MSK_CLOUDS_B00.gml").write_text(
        '<eop:Mask xmlns:eop="http://www.opengis.net/eop/2.0" xmlns:gml="http://www.opengis.net/gml/3.2">'
        f"<eop:maskMembers>{members}</eop:maskMembers></eop:Mask>",
        encoding="utf-8",
    )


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


@pytest.mark.parametrize("offset", [0, -1000])
def test_level_1_clouds_are_masked_by_raster_or_polygons(tmp_path, imported, offset):
    product = safe(tmp_path, level="1C", offset=offset)
    expected = np.zeros((30, 30), bool)
    expected[12:21] = True
    expected[15:18, 15:18] = False
    expected[24:27] = True
    archive = shutil.make_archive(tmp_path / "product", "zip", tmp_path, product.name)
    for source in (product, archive, sorted(product.rglob("T14*.jp2"))):
        assert (np.isnan(imported(source)) == expected).all()
    next(product.rglob("MSK_*")).unlink()
    with pytest.raises(InputError, match=r"lacks its cloud mask.*--keep-clouds"):
        imported(product)


@pytest.mark.parametrize("metres", [10, 20, 30, 50])
def test_any_pixel_size_in_any_pieces_agrees_with_gdals_average(tmp_path, imported, rng, monkeypatch, metres):
    monkeypatch.setattr(stacking, "SIDES", (7,))
    monkeypatch.setattr(reflectance, "SIDES", (4, 4))
    product = safe(tmp_path)
    band = next(product.rglob("*B08*"))
    counts = rng.integers(1000, 9000, (60, 60), np.uint16) * (rng.random((60, 60)) < 0.8)
    write_raster(band, counts, AT_20_M @ TRANSFORM.scale(0.5), **JP2)
    place = AT_20_M @ TRANSFORM.scale(metres / 20)
    with rasterio.open(band) as raster:
        size = {"width": 600 // metres, "height": 600 // metres, "transform": place}
        options = {"src_nodata": 0, "nodata": np.nan, "dtype": "float64", "resampling": Resampling.average}
        expected = (WarpedVRT(raster, **size, **options).read(1) - 1000) / 1e4
    np.testing.assert_allclose(imported(product, resolution=metres)[1], expected, atol=1e-6)


def test_only_what_is_clear_and_in_the_area_is_decoded(tmp_path, imported, monkeypatch):
    product = safe(tmp_path, classes=np.where(np.arange(30) < 3, 9, 4)[:, None])
    decoded = []
    read_raw = Raster._read_raw

    def recording(raster, window, indexes):
        if "B04" in raster.path:
            decoded.append(window.toranges())
        return read_raw(raster, window, indexes)

    monkeypatch.setattr(Raster, "_read_raw", recording)
    imported(product, area=write_layer(tmp_path / "area.gpkg", [pixel_box(0, 4, 2, 4)]))
    assert decoded == [((3, 6), (3, 6))]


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


def test_a_tile_of_another_utm_zone_joins_the_mosaic(tmp_path, imported):
    products = [safe(tmp_path), safe(tmp_path, tile="T15TUN", counts=4000)]
    x, y = Transformer.from_crs(CRS, "EPSG:32615").transform(*(AT_20_M @ (25, 0)))
    for path in products[1].rglob("*.jp2"):
        values = read(path)
        metres = 600 / len(values)
        write_raster(path, values, from_origin(x, y, metres, metres), "EPSG:32615", **JP2)
    stack = imported(products)
    assert stack[:, 15, [10, 45]] == pytest.approx(np.array([[0.2, 0.3], [0.4, 0.4]]), abs=0.02)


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


@pytest.mark.parametrize("product", ["MOD13C1.A2018001.061.2021001", "MYD13C2.A2018001.061.2021001"])
def test_the_global_grids_give_the_index_and_not_its_deviation(tmp_path, imported, product):
    layers = {
        "NDVI": np.int16([[8000, 7000, 6000, 5000]]),
        "NDVI std dev": np.int16([[100] * 4]),
        "VI Quality": np.uint16([[0b11 << 14] * 4]),  # Made wholly of clear pixels.
        "pixel reliability": np.int8([[0, 1, 3, 4]]),
    }
    for layer, values in layers.items():
        write_raster(tmp_path / f"{product}.CMG 0.05 Deg 16 days {layer}.tif", values)
    files = sorted(tmp_path.glob("M*"))
    assert imported(files, bands=None)[0] == pytest.approx([0.8, 0.7, np.nan, np.nan], nan_ok=True)
    assert imported(files, bands=None, keep_clouds=True)[0] == pytest.approx([0.8, 0.7, 0.6, 0.5])


def test_mod09gq_takes_its_clouds_from_mod09ga(tmp_path, imported):
    band = write_raster(
        tmp_path / "MOD09GQ.A2018001.h18v04.sur_refl_b01_1.tif", np.full((2, 4), 900, np.int16)
    )
    with pytest.raises(InputError, match="state layer of MOD09GA"):
        imported(band, bands=None)
    state = write_raster(
        tmp_path / "MOD09GA.A2018001.h18v04.state_1km_1.tif",
        np.uint16([[8, 9]]),
        TRANSFORM @ TRANSFORM.scale(2),
    )
    assert imported([band, state], bands=None)[0] == pytest.approx([0.09, 0.09, np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    "name",
    [
        "MOD09CMG.A2018001.061.sur_refl_b01.tif",
        "MOD09.A2018001.1030.061.sur_refl_b01.tif",
        "MCD43A4.A2018001.h18v04.061.hdf",
        "VNP13A1.001__500_m_16_days_NDVI_doy2018001_aid0001.tif",
        "HLS.L30.T15TVG.2020153T170851.v2.0.B04.tif",
        "LC08_L2SP_027031_20200601_20200824_02_T1_ST_B10.TIF",
    ],
)
def test_a_product_that_is_not_known_is_refused(tmp_path, imported, name):
    with pytest.raises(InputError, match="FairSpace does not know"):
        imported(write_raster(tmp_path / name, np.int16([[900]])), bands=None, keep_clouds=True, offset=0)


def test_a_product_that_is_cut_short_or_mixed_is_refused(tmp_path, imported):
    product = safe(tmp_path)
    with pytest.raises(InputError, match="mix L1C with L2A"):
        imported([product, safe(tmp_path, "20230815", level="1C")])
    band = next(product.rglob("*B08*"))
    band.write_bytes(band.read_bytes()[:-60])
    with pytest.raises(InputError, match=r"B08_10m\.jp2"):
        imported(product)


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
