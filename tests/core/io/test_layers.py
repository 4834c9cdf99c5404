"""One layer, saved in any of the ways in which analysts have it, reads the same."""

import json
import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from rasterio.crs import CRS
from rasterio.transform import from_origin
from scenes import pixel_box, write_raster

from fairspace import api
from fairspace.errors import InputError
from fairspace.io.geopackage import write_layers
from fairspace.io.vectors import grid_over, in_metres, read_layer, read_rows, shapes_on
from fairspace.space.grid import PixelGrid

CROPS = ["Maïs", "Blé tendre", "Forêt", "Orge"]


def fields(seed=0, count=24, crops=CROPS):
    rng = np.random.default_rng(seed)
    corners = np.column_stack(np.divmod(rng.choice(64, count, replace=False), 8)) * 6
    shapes = [pixel_box(top, top + 4, left, left + 4) for top, left in corners]
    columns = {"plot": np.arange(count), "crop": np.resize(crops, count)}
    return gpd.GeoDataFrame(columns, geometry=shapes, crs="EPSG:32614")


def by_gdal(frame, path):
    frame.to_crs(4326).to_file(path)


def as_earth_engine(frame, path):
    shapes = [
        json.dumps({"geodesic": False, **shape.__geo_interface__}) for shape in frame.to_crs(4326).geometry
    ]
    table = frame.drop(columns="geometry").assign(**{".geo": shapes})
    table.rename_axis("system:index").to_csv(path)


def as_projected_earth_engine(frame, path):
    crs = {"type": "name", "properties": {"name": "EPSG:32614"}}
    shapes = [json.dumps({**shape.__geo_interface__, "crs": crs}) for shape in frame.geometry]
    frame.drop(columns="geometry").assign(**{".geo": shapes}).to_csv(path, index=False)


def as_postgis(frame, path):
    table = frame.drop(columns="geometry").assign(geom="SRID=32614;" + frame.geometry.to_wkt())
    table.to_excel(path, index=False)


def from_0_to_360(frame, path):
    frame = frame.to_crs(4326)
    frame.set_geometry(frame.translate(360)).to_file(path)


def as_kml_folders(frame, path):
    def placemark(row):
        ring = " ".join(f"{x},{y},0" for x, y in row.geometry.exterior.coords)
        table = f"<table><tr><td>plot</td><td>{row['plot']}</td></tr><tr><td>crop</td><td>{row.crop}</td></tr></table>"
        pin = f"<Point><coordinates>{ring.split()[0]}</coordinates></Point>"
        polygon = f"<Polygon><outerBoundaryIs><LinearRing><coordinates>{ring}</coordinates></LinearRing></outerBoundaryIs>"
        return (
            f"<Placemark><description><![CDATA[{table}]]></description>"
            f"<MultiGeometry>{pin}{polygon}</Polygon></MultiGeometry></Placemark>"
        )

    folders = [
        f"<Folder><name>{crop}</name>{''.join(placemark(row) for _, row in part.iterrows())}</Folder>"
        for crop, part in frame.to_crs(4326).groupby("crop")
    ]
    body = f"{folders[0]}<Folder><name>Others</name>{''.join(folders[1:])}</Folder><Folder/>"
    text = f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>'
    if path.suffix == ".kml":
        path.write_text(text, encoding="utf-8")
    else:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("doc.kml", text)


def as_zipped_folder(frame, path):
    frame.to_file(path.with_suffix(".shp"), encoding="cp1252")
    with zipfile.ZipFile(path, "w") as archive:
        for suffix in (".shp", ".shx", ".dbf", ".prj"):
            archive.write(path.with_suffix(suffix), f"survey/plots{suffix}")
        archive.writestr("__MACOSX/survey/._plots.shp", b"\0\5")


WAYS = {
    **dict.fromkeys(["a.gpkg", "a.shp", "a.geojson", "a.geojsonl", "a.fgb", "a.gml"], by_gdal),
    "engine.csv": as_earth_engine,
    "engine.csv.gz": as_earth_engine,
    "projected.csv": as_projected_earth_engine,
    "postgis.xlsx": as_postgis,
    "360.gpkg": from_0_to_360,
    "folders.kml": as_kml_folders,
    "folders.kmz": as_kml_folders,
    "folder.zip": as_zipped_folder,
}


def assert_same(found, frame):
    found = found.iloc[np.argsort(found["plot"].astype(int))].to_crs(frame.crs)
    assert found["crop"].tolist() == frame["crop"].tolist()
    assert shapely.hausdorff_distance(found.geometry.to_numpy(), frame.geometry.to_numpy()).max() < 0.05
    assert (found.geom_type == "Polygon").all()


@pytest.mark.parametrize(("seed", "name"), list(enumerate(WAYS)))
def test_one_layer_in_any_format(tmp_path, seed, name):
    frame = fields(seed)
    WAYS[name](frame, tmp_path / name)
    assert_same(read_layer(str(tmp_path / name)), frame)


@pytest.mark.parametrize(
    ("name", "part"),
    [(name, name) for name in WAYS if name != "360.gpkg"] + [("a.shp", "a.dbf"), ("a.shp", "a.shx")],
)
def test_a_file_cut_anywhere_is_refused(tmp_path, name, part):
    WAYS[name](fields(), tmp_path / name)
    whole = (tmp_path / part).read_bytes()
    for share in (0.0, *np.random.default_rng(1).uniform(0.02, 0.97, 5)):
        (tmp_path / part).write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError, match=name):
            read_layer(str(tmp_path / name))


def test_placemarks_keep_the_name_of_their_folder(tmp_path):
    pin = "<Point><coordinates>1,2</coordinates></Point>"
    data = '<ExtendedData><Data name="crop"><value>rye</value></Data></ExtendedData>'
    image = (
        "<Icon><href>a.png</href></Icon><LatLonBox><north>3</north><south>1</south><east>3</east></LatLonBox>"
    )
    body = (
        f"<Folder><name>Blé &amp; 'orge'</name><Placemark>{pin}</Placemark></Folder>"
        f"<Folder><name>Rye</name><Placemark>{data}{pin}</Placemark><GroundOverlay>{image}</GroundOverlay></Folder>"
    )
    path = tmp_path / "R&D é.kml"
    path.write_text(f"<kml><Document>{body}</Document></kml>", encoding="utf-8")
    found = read_layer(str(path))[["folder", "crop"]].fillna("")
    assert found.to_numpy().tolist() == [["Blé & 'orge'", ""], ["Rye", "rye"]]


@pytest.mark.parametrize("stated", [None, "UTF-8", "1252", "right"])
@pytest.mark.parametrize(
    ("encoding", "crops"),
    [
        ("utf-8", CROPS),
        ("utf-8", ["玉米", "小麦"]),
        ("cp1252", CROPS),
        ("cp1252", ["Feijão", "Algodão", "Café"]),
        ("cp1251", ["Пшеница", "Кукуруза", "Ячмень"]),
        ("cp936", ["玉米", "小麦", "水稻"]),
    ],
)
def test_a_shapefile_with_any_code_page(tmp_path, encoding, crops, stated):
    frame = fields(crops=crops)
    frame.to_file(tmp_path / "a.shp", encoding=encoding)
    if stated is None:
        (tmp_path / "a.cpg").unlink()
    elif stated != "right":
        (tmp_path / "a.cpg").write_text(stated, encoding="ascii")
    assert_same(read_layer(str(tmp_path / "a.shp")), frame)


@pytest.mark.parametrize(
    "text",
    [
        "longitude,latitude,c\n-98.5,46.125,a\n",
        "Lat;Long;c\n46,125;-98,500;a\n",
        "c\tLAT\tLON\na\t46°07'30\"N\t98°30'00\"W\n",
        "lat,lon,c\nN 46 7.5,W 98 30,a\n",
        "lat,lon,c\n46.125 N,98.5 W,a\n",
        "lat,lon,c\n46.125,261.5,a\n",
        'lat,lon,c,.geo\n46.125,-98.5,a,"{""type"":""MultiPoint"",""coordinates"":[]}"\n',
        "lat,lon,c\n46.125,-98.5,a\n0,0,b\n-9999,-9999,c\n,,d\n",
    ],
)
def test_coordinates_as_people_type_them(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    points = read_layer(str(tmp_path / "t.csv")).geometry
    assert shapely.get_coordinates(points.to_numpy()).tolist() == [[-98.5, 46.125]]


@pytest.mark.parametrize(
    ("text", "crs", "message"),
    [
        ("longitude,latitude\n500100,5199000\n", None, "look projected.*--labels-crs"),
        ("longitude,latitude\n500100,5199000\n", "EPSG:4326", "look projected"),
        ("longitude,latitude\n46.1,-98.5\n", None, "swapped"),
        ("longitude,latitude\n-98.5,46.1\n-98.5,461\n-98.4,46.2\n", None, "latitude 461, one of 1"),
        ("longitude,latitude\n-98.5,46.1\n", "EPSG:32614", "but --labels-crs names"),
        ("x,y\n500100,5199000\n", None, "no CRS"),
        ("x,y\n500100,5199000\n", "UTM 14", "names no CRS"),
        ("a,b\n1,2\n", None, "needs columns named longitude"),
        ('a,.geo\n1,"{""type"":""Point"",""coordinates"":[1,"\n', None, "row 2, column .geo"),
    ],
)
def test_coordinates_that_cannot_be_right_are_named(tmp_path, text, crs, message):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_layer(str(tmp_path / "t.csv"), crs)


@pytest.mark.parametrize("name", ["a.shp", "a.geojson"])
def test_the_crs_option_serves_a_layer_that_has_lost_its_own(tmp_path, name):
    fields().to_file(tmp_path / "a.shp")
    (tmp_path / "a.prj").unlink()
    (tmp_path / "a.geojson").write_text(
        fields().set_crs(None, allow_override=True).to_json(), encoding="utf-8"
    )
    assert_same(read_layer(str(tmp_path / name), "EPSG:32614"), fields())


def test_rows_need_no_places(tmp_path):
    (tmp_path / "t.csv").write_text(
        "id,x,y,ndvi\nP1,1,2,0.5\nP2,,,\nP3,3,4,0.25\nSource: us\n", encoding="utf-8"
    )
    assert read_rows(str(tmp_path / "t.csv"))["id"].tolist() == ["P1", "P2", "P3"]


FIJI = {
    "jumping": shapely.Polygon([(179.5, -17), (-179.5, -17), (-179.5, -16), (179.5, -16)]),
    "split": shapely.MultiPolygon([shapely.box(179.5, -17, 180, -16), shapely.box(-180, -17, -179.5, -16)]),
    "east": shapely.box(179.5, -17, 180.5, -16),
    "west": shapely.box(-180.5, -17, -179.5, -16),
}
GRIDS = {
    "world": PixelGrid(CRS.from_epsg(4326), from_origin(-180, 90, 0.25, 0.25), 720, 1440),
    "0 to 360": PixelGrid(CRS.from_epsg(4326), from_origin(0, 90, 0.25, 0.25), 720, 1440),
    "local": PixelGrid(CRS.from_epsg(4326), from_origin(178, -15, 0.25, 0.25), 16, 16),
    "UTM": PixelGrid(CRS.from_epsg(32760), from_origin(700_000, 8_300_000, 1000, 1000), 300, 300),
}


@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
@pytest.mark.parametrize("way", [*FIJI, "projected"])
def test_a_zone_across_the_antimeridian_keeps_its_area(tmp_path, way, grid):
    frame = gpd.GeoDataFrame(geometry=[FIJI.get(way, FIJI["east"])], crs=4326)
    frame.to_crs(3460 if way == "projected" else 4326).to_file(tmp_path / "a.gpkg")
    shape = shapes_on(read_layer(str(tmp_path / "a.gpkg")), grid, "a")[0]
    expected = 1 if grid.is_in_degrees else 106.76e3 * 110.66e3
    assert shape.intersection(grid.outline).area == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("longitudes", [(179, 179.5, -179), (359, 0.5, 1)])
def test_points_about_a_seam_stay_neighbours(tmp_path, longitudes):
    pd.DataFrame({"lon": longitudes, "lat": [-16.5, -16.6, -16.7]}).to_csv(tmp_path / "t.csv", index=False)
    frame = read_layer(str(tmp_path / "t.csv"))
    assert np.ptp(grid_over(frame).outline.bounds[::2]) == pytest.approx(2, abs=0.01)
    assert np.ptp(in_metres(frame).total_bounds[::2]) == pytest.approx(213e3, rel=0.01)


@pytest.mark.parametrize("box", [(-180, -90, 180, 90), (-180, 40, 180, 50), (-170, -60, 170, 80)])
def test_a_zone_that_spans_the_world_is_left_alone(tmp_path, box):
    gpd.GeoDataFrame(geometry=[shapely.box(*box)], crs=4326).to_file(tmp_path / "a.gpkg")
    assert tuple(read_layer(str(tmp_path / "a.gpkg")).total_bounds) == box


def test_shapes_on_the_far_side_of_the_earth_do_not_fold_back():
    grid = PixelGrid(CRS.from_epsg(32614), from_origin(400_000, 5_200_000, 1000, 1000), 200, 200)
    frame = gpd.GeoDataFrame(
        geometry=[shapely.box(-100, 45.5, -99, 46), shapely.box(-20, -30, 100, 60)], crs=4326
    )
    assert shapely.intersects(shapes_on(frame, grid, "a"), grid.outline).tolist() == [True, False]


def test_the_scores_are_the_same_in_any_format(tmp_path, rng):
    frame = fields(crops=["1", "2", "3"])
    classified = write_raster(tmp_path / "map.tif", rng.integers(1, 4, (48, 48), np.uint8))
    scores = set()
    for name in ("a.gpkg", "engine.csv", "folders.kmz", "360.gpkg"):
        WAYS[name](frame, tmp_path / name)
        report = api.audit(map=classified, labels=tmp_path / name, class_field="crop", out=tmp_path / "out")
        scores.add(report["overall"])
    assert len(scores) == 1


def test_points_and_fields_named_fid_are_written_as_they_are(tmp_path):
    frame = gpd.GeoDataFrame({"FID": ["a", "a"]}, geometry=shapely.points([1, 2], [3, 4]), crs=4326)
    write_layers(tmp_path / "a.gpkg", {"points": frame}, {})
    assert gpd.read_file(tmp_path / "a.gpkg").equals(frame)


def test_odd_fields_do_not_keep_a_layer_from_being_read(tmp_path):
    properties = {"crop": "rye", "tags": [1, 2], "seen": "2020-02-30"}
    feature = {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": "Point", "coordinates": [1, 2]},
    }
    (tmp_path / "a.geojson").write_text(json.dumps(feature), encoding="utf-8")
    frame = read_layer(str(tmp_path / "a.geojson"))
    assert frame.drop(columns="geometry").to_numpy().tolist() == [["rye", "[1 2]", "2020-02-30"]]
