import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from rasterio.crs import CRS
from rasterio.windows import Window
from scenes import QUICK, TRANSFORM, needs_data, pixel_box, read, write_layer, write_raster

from benchmarks import datasets
from fairspace import api
from fairspace.errors import InputError
from fairspace.io.labels import ClassRaster
from fairspace.io.vectors import read_layer
from fairspace.labels.prepare import prepare_scene
from fairspace.labels.source import open_labels
from fairspace.options.audit import AuditOptions
from fairspace.options.maps import TrainOptions
from fairspace.progress import Progress
from fairspace.space.grid import PixelGrid

GRID = PixelGrid(CRS.from_epsg(32614), TRANSFORM, 4, 6)


def burnt(path, **options):
    labels = open_labels(AuditOptions(labels=path, out="unused", **options).label_source(), GRID, Progress())
    found, codes = labels.read(Window(0, 0, 6, 4)), np.zeros(24, int)
    codes[found.pixels] = found.codes
    return codes.reshape(4, 6).tolist(), labels.legend


def test_overlapping_and_tiny_polygons_with_text_classes(tmp_path):
    shapes = [
        pixel_box(0, 2, 0, 3),
        pixel_box(1, 3, 2, 5),
        pixel_box(0, 1, 0, 4),
        pixel_box(3.1, 3.3, 5.1, 5.2),
        pixel_box(3, 4, 0, 1),
    ]
    path = write_layer(
        tmp_path / "l.gpkg", shapes, "EPSG:4326", crop=["Maïs", "oats", " MAÏS ", "Maïs", None]
    )
    codes, legend = burnt(path, class_field="crop")
    assert codes == [[1, 1, 1, 1, 0, 0], [1, 1, 0, 2, 2, 0], [0, 0, 2, 2, 2, 0], [0, 0, 0, 0, 0, 1]]
    assert legend.names == {1: "Maïs", 2: "oats"}


def test_merging_ignoring_and_a_legend_table(tmp_path):
    path = write_raster(tmp_path / "l.tif", np.tile(np.float32([1, 2, 3, 121, 122, 123]), (4, 1)))
    (tmp_path / "legend.csv").write_text("Code;Name;Color\n3;Unknown;\n121;Developed;AABBCC\n")
    codes, legend = burnt(
        path, legend=tmp_path / "legend.csv", ignore="unknown", merge="122+123, developed + 122"
    )
    assert codes[0] == [1, 2, 0, 121, 121, 121]
    assert legend.colours[121] == "#aabbcc"
    with pytest.raises(InputError, match="'cloud', which the labels do not have"):
        burnt(path, ignore="cloud")


def test_classes_on_a_coarser_grid_are_never_blended(tmp_path):
    path = write_raster(
        tmp_path / "l.tif", np.uint8([[10, 200], [200, 10]]), TRANSFORM @ TRANSFORM.scale(2.7)
    )
    assert set(np.ravel(burnt(path)[0])) == {0, 10, 200}


def test_an_arcgis_attribute_table_gives_names_and_colours(tmp_path):
    path = write_raster(tmp_path / "l.tif", np.tile(np.uint8([9, 1, 1, 1, 1, 1]), (4, 1)))
    table = pd.DataFrame(
        {
            "VALUE": [1, 9],
            "CLASS_NAME": ["Corn", "Background"],
            "RED": [1.0, 0],
            "GREEN": [0.2, 0],
            "BLUE": [0.0, 0],
        }
    )
    pyogrio.write_dataframe(table, tmp_path / "l.tif.vat.dbf", driver="ESRI Shapefile")
    codes, legend = burnt(path)
    assert (codes[0][:2], legend.names[1], legend.colours[1]) == ([0, 1], "Corn", "#ff3300")


def test_the_untagged_background_of_a_cropland_data_layer_is_no_class_but_a_masks_zero_is(tmp_path):
    values, palette = (
        np.tile(np.uint8([0, 1, 1, 5, 5, 5]), (4, 1)),
        {code: (code, 0, 0, 255) for code in range(200)},
    )
    window = Window(0, 0, 6, 4)
    assert (
        len(ClassRaster(str(write_raster(tmp_path / "cdl.tif", values, colours=palette))).read(window)) == 20
    )
    assert len(ClassRaster(str(write_raster(tmp_path / "mask.tif", values))).read(window)) == 24


def test_points_from_a_table(tmp_path):
    (tmp_path / "p.csv").write_text("X;Y;class\n500045,5;5199955;7\n;;7\n500165;5199895;8,0\n")
    assert np.flatnonzero(
        burnt(tmp_path / "p.csv", class_field="class", labels_crs="epsg:32614")[0]
    ).tolist() == [7, 23]
    with pytest.raises(InputError, match="no CRS"):
        burnt(tmp_path / "p.csv", class_field="class")


def test_a_file_of_several_layers_needs_one_named(tmp_path):
    path = write_layer(tmp_path / "l.gpkg", [pixel_box(0, 1, 0, 1)], c=[1])
    pyogrio.write_dataframe(read_layer(str(path)).assign(c=2), path, layer="other")
    with pytest.raises(InputError, match="holds the layers l, other"):
        burnt(path, class_field="c")
    assert burnt(f"{path}|layername=other", class_field="c")[0][0][0] == 2


def test_codes_keep_their_values_and_a_rare_class_does_no_harm(plain, tmp_path):
    codes = np.int32([0, -5, 0, 70_000])[plain.classes]
    codes[50, 50] = 255
    report = api.train(
        **plain.quick | {"labels": write_raster(tmp_path / "l.tif", codes)},
        method="base",
        out=tmp_path / "out",
    )
    assert report["overall"] > 0.85
    assert (read(tmp_path / "out" / "map.tif") == codes).mean() > 0.85


def test_labels_of_several_years_each_see_their_own(tmp_path, rng):
    """The crops swap between the two years, so a label read from the wrong year would always be wrong."""
    crop = rng.integers(2, size=(30, 30))
    years = np.concatenate([np.stack([0.2 + 0.6 * c, 0.8 - 0.6 * c]) for c in (crop, 1 - crop)]) + rng.normal(
        0, 0.05, (4, 30, 30)
    )
    image = write_raster(
        tmp_path / "ndvi.tif", years, names=["2019-12-01", "2020-03-01", "2020-12-04", "2021-03-03"]
    )
    rows, columns = np.divmod(rng.choice(900, 60, replace=False), 30)
    shapes = np.tile([pixel_box(r, r + 1, c, c + 1) for r, c in zip(rows, columns)], 3)
    columns = {
        "crop": np.concatenate([crop[rows, columns], 1 - crop[rows, columns], crop[rows, columns]]),
        "from": np.repeat(["2019-09-01", "2020-09-01", "2010-09-01"], 60),
        "to": np.repeat(["2020-09-01", "2021-09-01", "2011-09-01"], 60),
    }
    labels = write_layer(tmp_path / "l.gpkg", shapes, **columns)
    report = api.train(
        image=image, labels=labels, class_field="crop", method="base", **QUICK, out=tmp_path / "out"
    )
    assert (report["overall"], report["samples"]) == (1, 120)
    assert (read(tmp_path / "out" / "map.tif") == 1 - crop).all()
    assert any("Left out 60 labels" in note for note in report["notes"])


@needs_data
def test_one_place_is_never_on_both_sides_of_the_split():
    for inputs in (datasets.mato_grosso(), datasets.mato_grosso_state()):
        options = TrainOptions(**inputs, out="unused")
        labelled = prepare_scene(
            options.label_source(),
            options.image,
            dates=options.dates,
            split="auto",
            seed=0,
            progress=Progress(),
        )
        samples = labelled.read(Window(0, 0, labelled.scene.grid.width, labelled.scene.grid.height))
        places = shapely.to_wkt(labelled.scene.labels.shapes[samples.labelled.features])
        assert pd.Series(places).duplicated().any()
        assert pd.Series(samples.folds).groupby(places).nunique().max() == 1


@needs_data
def test_every_real_layer_reads_whole():
    for path in datasets.DATA.glob("*/*.gpkg"):
        assert read_layer(str(path)).is_valid.sum() == pyogrio.read_info(path)["features"]
    table, layer = (
        read_layer(str(datasets.DATA / "mato_grosso" / f"samples.{kind}")) for kind in ("csv", "gpkg")
    )
    assert table.geom_equals_exact(layer.geometry, 1e-9, align=False).all()
    assert ClassRaster(str(datasets.DATA / "formats" / "2021_30m_cdls.tif")).legend.colours[1] in (
        "#ffd300",
        "#ffd400",
        "#ffd200",
    )
