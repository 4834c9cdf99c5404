"""One set of labels gives the same scores however it is saved, and options that cannot apply are refused."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from rasterio.windows import Window
from scenes import CRS, TRANSFORM, patchwork, pixel_box, write_layer, write_raster
from sklearn.metrics import confusion_matrix

from fairspace.assess.counting import BASE, MODEL
from fairspace.audit.fields import count_fields
from fairspace.audit.maps import count_map
from fairspace.errors import InputError
from fairspace.io.legends import write_attribute_table
from fairspace.io.legendtables import LegendTable
from fairspace.io.recoding import Recoding
from fairspace.labels.prepare import prepare_scene
from fairspace.legend import Legend
from fairspace.options.labels import LabelSource
from fairspace.parallel.windows import HERE
from fairspace.progress import Progress

SIDE = 60
NAMES = {0: "Background", 2: "wheat", 5: "Maïs", 10: "Developed, Low"}
COMMON = {"zones": (), "grids": "1x2", "score": "auto", "seed": 0, "independent": False}


class Survey:
    """Square fields with gaps between them, some of background, and a map that gets most of them right."""

    def __init__(self, folder, seed):
        rng = np.random.default_rng(seed)
        self.folder = folder
        self.tops, self.lefts = 6 * np.array(np.divmod(rng.choice(100, 70, replace=False), 10))
        self.true = rng.choice([0, 2, 5, 10], 70)
        mapped = np.uint8([0, 2, 5, 10])[patchwork(SIDE, 6, 3, rng)]
        self.burnt = np.full((SIDE, SIDE), 255, np.uint8)
        for top, left, code in zip(self.tops, self.lefts, self.true):
            self.burnt[top : top + 3, left : left + 3] = code
            if code and rng.random() < 0.7:
                mapped[top : top + 3, left : left + 3] = code
        self.mapped = mapped
        self.guess = mapped[self.tops, self.lefts]
        self.map = write_raster(folder / "map.tif", mapped)
        self.legend = self.table("legend.csv", {"code": NAMES.keys(), "name": NAMES.values()})

    def table(self, name, columns, **saving):
        pd.DataFrame(columns).to_csv(self.folder / name, index=False, **saving)
        return str(self.folder / name)

    def named_map(self, codes=(2, 5, 10), names=("wheat", "Maïs", "Developed, Low")):
        path = write_raster(
            self.folder / "named.tif", np.uint8(codes)[np.searchsorted([2, 5, 10], self.mapped)]
        )
        write_attribute_table(path, Legend((), dict(zip(codes, names))).only(codes))
        return path

    def layer(self, crop, name="fields.gpkg", crs=CRS, **columns):
        shapes = [pixel_box(top, top + 3, left, left + 3) for top, left in zip(self.tops, self.lefts)]
        return write_layer(self.folder / name, shapes, crs, crop=crop, **columns)

    def point_table(self):
        rows, columns = np.nonzero(self.burnt != 255)
        x, y = TRANSFORM @ (columns + 0.5, rows + 0.5)
        return self.table("points.csv", {"x": x, "y": y, "crop": self.burnt[rows, columns]})

    def expected(self):
        kept = self.true > 0
        return confusion_matrix(self.true[kept], self.guess[kept])


@pytest.fixture
def survey(tmp_path):
    return Survey(tmp_path, 0)


def text(codes, change=str):
    return [change(NAMES[code]) for code in codes]


def source_of(labels, **options):
    return LabelSource(
        str(labels), **{"class_field": None if str(labels).endswith(".tif") else "crop"} | options
    )


def of_map(map_path, labels, base=None, **options):
    maps = {MODEL: str(map_path), BASE: base and str(base)}
    source = source_of(labels, **options)
    return count_map(source, maps=maps, split=None, workers=HERE, progress=Progress(), **COMMON).assessment


def of_fields(labels, field="guess", score="auto", **options):
    source = source_of(labels, **options)
    return count_fields(
        source, fields={MODEL: field}, progress=Progress(), **COMMON | {"score": score}
    ).assessment


def confusion(assessment):
    """By the classes' names, in the order of NAMES."""
    tally = assessment.tallies[MODEL]
    codes = [assessment.legend.find(name, "") for name in text([2, 5, 10])]
    assert len(assessment.legend) == 3
    return confusion_matrix(tally.truth, tally.predicted, labels=codes, sample_weight=tally.count)


def with_table(raster):
    write_attribute_table(raster, Legend((), NAMES).only(NAMES))
    return raster


WAYS = {
    "raster": lambda s: of_map(s.map, write_raster(s.folder / "l.tif", s.burnt, nodata=255), legend=s.legend),
    "raster with a table": lambda s: of_map(
        s.map, with_table(write_raster(s.folder / "l.tif", s.burnt, nodata=255))
    ),
    "untagged raster": lambda s: of_map(
        s.named_map(), write_raster(s.folder / "l.tif", s.burnt), ignore="0; 255"
    ),
    "codes": lambda s: of_map(s.map, s.layer(s.true), legend=s.legend),
    "real codes": lambda s: of_map(s.map, s.layer(s.true * 1.0, "f.shp", "EPSG:4326"), legend=s.legend),
    "padded codes": lambda s: of_map(s.named_map(), s.layer([f" {code:03}" for code in s.true]), ignore="0"),
    "codes and a word": lambda s: of_map(
        s.named_map(), s.layer([str(c or "unsure") for c in s.true]), ignore="Unsure"
    ),
    "codes and a fill": lambda s: of_map(s.named_map(), s.layer(np.where(s.true, s.true, -9999))),
    "names and a legend": lambda s: of_map(
        s.map, s.layer(text(s.true, str.upper), "f.geojson"), legend=s.legend
    ),
    "names and a named map": lambda s: of_map(s.named_map(), s.layer(text(s.true))),
    "other codes on the map": lambda s: of_map(s.named_map((5, 10, 2)), s.layer(s.true), legend=s.legend),
    "another name on the map": lambda s: of_map(
        s.named_map(names=("wheat", "Corn", "Developed, Low")), s.layer(text(s.true)), merge="Maïs+corn"
    ),
    "a point on each pixel": lambda s: of_map(s.map, s.point_table(), crs=CRS, legend=s.legend),
}
FIELD_WAYS = {
    "codes": lambda s: of_fields(s.layer(s.true, guess=s.guess), legend=s.legend),
    "names": lambda s: of_fields(s.layer(text(s.true), guess=text(s.guess, str.lower))),
    "names as typed": lambda s: of_fields(
        s.layer(
            text(s.true),
            guess=text(s.guess, lambda name: name.replace(" ", "_").replace("w", "\uff37") + "."),
        )
    ),
    "names beside codes": lambda s: of_fields(s.layer(text(s.true), guess=s.guess * 1.0), legend=s.legend),
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("way", WAYS)
def test_labels_saved_in_any_way_give_the_same_counts_and_units(way, seed, tmp_path):
    survey = Survey(tmp_path, seed)
    assessment = WAYS[way](survey)
    assert (confusion(assessment) == 9 * survey.expected()).all()
    assert len(np.unique(assessment.tallies[MODEL].unit)) == (survey.true > 0).sum()


@pytest.mark.parametrize("way", FIELD_WAYS)
def test_so_do_prediction_fields(way, survey):
    assert (confusion(FIELD_WAYS[way](survey)) == survey.expected()).all()


def test_training_gets_the_same_samples_and_folds_from_any_form(survey):
    forms = [
        source_of(write_raster(survey.folder / "l.tif", survey.burnt, nodata=255), legend=survey.legend),
        source_of(survey.layer(text(survey.true), crs="EPSG:4326"), legend=survey.legend),
        source_of(survey.point_table(), crs=CRS, ignore="0"),
    ]
    found = []
    for source in forms:
        labelled = prepare_scene(
            source, [str(survey.map)], dates=None, split="auto", seed=3, progress=Progress()
        )
        samples = labelled.read(Window(0, 0, SIDE, SIDE))
        found.append(np.stack([samples.labelled.pixels, samples.labelled.codes, samples.folds]))
    assert set(found[0][1]) == {2, 5, 10}
    assert (found[0] == found[1]).all()
    assert (found[0] == found[2]).all()


@pytest.mark.parametrize(
    "lines",
    [
        "Code;Name;Color\n2;wheat;FFCC00\n5;maize;#0000ff",
        "Klasse,Bezeichnung,Farbe\n2,wheat,#ffcc00\n5,maize,#0000ff",
        "OBJECTID,Value,Count,Crop,Red,Green,Blue\n1,2,90,wheat,255,204,0\n2,5,11,maize,0,0,255",
        "id,class,description,rgb\n1,2,wheat,255 204 0\n2,5,maize,0 0 255",
        "cultivo,id,R,G,B\nwheat,2.0,1,0.8,0\nmaize,5.0,0,0,1",
        "2,wheat,#ffcc00\n5,maize,#0000ff",
    ],
)
def test_a_legend_is_read_whatever_its_headings(lines, tmp_path):
    (tmp_path / "l.csv").write_text(lines, encoding="utf-8")
    expected = Legend((2, 5), {2: "wheat", 5: "maize"}, {2: "#ffcc00", 5: "#0000ff"})
    assert LegendTable(str(tmp_path / "l.csv")).by_code() == expected


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("old,new,name\n1,2,wheat\n2,5,maize", "codes could be in any of the columns old, new"),
        ("code,en,fr\n2,wheat,blé\n5,maize,maïs", "names could be in any of the columns en, fr"),
        ("code,count\n2,10\n5,20", "needs two of"),
        ("code,name\n2,wheat\n2,maize", "gives the code 2 two names"),
        ("code,colour\n2,reddish\n5,#0000ff", "the colour 'reddish'"),
        ("code,name\n71,wheat\n72,maize", "lists none of the classes"),
    ],
)
def test_a_legend_that_cannot_be_used_is_refused(lines, message, survey):
    (survey.folder / "bad.csv").write_text(lines, encoding="utf-8")
    for labels in (survey.layer(survey.true), survey.map):
        with pytest.raises(InputError, match=message):
            of_map(survey.map, labels, legend=str(survey.folder / "bad.csv"))


@pytest.mark.parametrize(
    "options", [{"ignore": "7"}, {"merge": "2+7"}, {"merge": "7+2"}, {"ignore": "0,rye"}]
)
def test_a_class_that_does_not_exist_is_refused(options, survey):
    message = f"--{next(iter(options))} names the class '(7|rye)'"
    layer = survey.layer(survey.true, guess=survey.guess)
    for audit in (
        lambda: of_map(survey.map, layer, **options),
        lambda: of_map(
            survey.map, write_raster(survey.folder / "l.tif", survey.burnt, nodata=255), **options
        ),
        lambda: of_fields(layer, **options),
    ):
        with pytest.raises(InputError, match=message):
            audit()


def test_merges_chain_and_an_ignored_target_takes_its_group():
    legend = Legend((), {1: "Developed, Low", 2: "Shrub", 6: "Shrub", 7: "Wheat+Soy"})
    recoding = Recoding.parse(legend, ignore="shrub; 8", merge="3+4, developed, low + 4, 8+wheat+soy")
    assert np.nan_to_num(recoding(np.arange(1.0, 9))).tolist() == [1, 0, 1, 1, 5, 0, 0, 0]


def test_a_class_under_two_names_is_refused_with_the_merge_that_mends_it(survey):
    named = survey.named_map(names=("wheat", "Corn", "Developed, Low"))
    with pytest.raises(InputError, match=r'--merge "Maïs\+Corn"'):
        of_map(named, survey.layer(text(survey.true)))


@pytest.mark.parametrize("ground", ["margin", "between fields"])
def test_a_ground_of_nameless_zeros_is_neither_trained_nor_scored_unasked(ground, survey):
    values = np.pad(survey.mapped[2:-2, 2:-2], 2) if ground == "margin" else survey.burnt % 255
    labels = write_raster(survey.folder / "l.tif", values)
    with pytest.raises(InputError, match="give --ignore 0"):
        prepare_scene(
            source_of(labels), [str(survey.map)], dates=None, split="auto", seed=0, progress=Progress()
        )
    with pytest.raises(InputError, match="give --ignore 0"):
        of_map(survey.map, labels)
    assert of_map(labels, labels).legend.codes == (0, 2, 5, 10)


def test_codes_too_long_for_a_raster_are_names(survey):
    crop = 3301010100 + survey.true
    assert of_fields(survey.layer(crop, guess=crop)).legend.names[4] == "3301010110"


def test_amounts_leave_out_fills_and_ignored_values(survey):
    true = np.where(survey.true == 2, -9999, survey.true * 1.5)
    assessment = of_fields(survey.layer(true, guess=true + 2), score="rmse", ignore="0")
    assert len(assessment.tallies[MODEL].truth) == (survey.true > 2).sum()
    with pytest.raises(InputError, match="--merge is for classes"):
        of_fields(survey.folder / "fields.gpkg", score="rmse", merge="1+2")


def test_named_span_fields_reach_the_audit(survey):
    year = np.where(np.arange(70) < 30, 2019, 2020)
    layer = survey.layer(survey.true, season=year, guess=survey.guess)
    with pytest.raises(InputError, match="several years, from 2019-01-01 to 2020-12-3"):
        of_map(survey.map, layer, start_field="season", end_field="season")
    with pytest.raises(InputError, match="no field 'sown'"):
        of_fields(layer, start_field="sown", end_field="season")


def two_years(survey):
    first = gpd.read_file(survey.layer(survey.true + 1))
    pd.concat([first, first.assign(crop=first["crop"] + 1)]).to_file(survey.folder / "years.gpkg")
    return survey.folder / "years.gpkg"


def swapped(survey):
    places = gpd.read_file(survey.layer(survey.true)).centroid.to_crs(4326)
    shapes = shapely.points(places.y, places.x)
    gpd.GeoDataFrame({"crop": survey.true}, geometry=shapes, crs=4326).to_file(survey.folder / "swapped.gpkg")
    return survey.folder / "swapped.gpkg"


def empty_raster(survey, transform=TRANSFORM):
    return write_raster(survey.folder / "empty.tif", survey.mapped * 0, transform, nodata=0)


FAULTS = {
    r"class under it in \S*empty.tif:": lambda s: of_map(empty_raster(s), s.layer(s.true)),
    r"class under it in \S*empty.tif: the": lambda s: of_map(s.map, s.layer(s.true), base=empty_raster(s)),
    r"empty.tif does not overlap": lambda s: of_map(
        s.map, s.map, base=empty_raster(s, TRANSFORM @ TRANSFORM.translation(500, 0))
    ),
    r"No label of \S*empty.tif": lambda s: of_map(s.map, empty_raster(s)),
    "swapped": lambda s: of_map(s.map, swapped(s)),
    "Every class of .* is ignored": lambda s: of_map(s.map, s.layer(s.true), ignore="0,2,5,10"),
    "crop of .* is empty": lambda s: of_map(s.map, s.layer([None] * 70)),
    "is an identifier": lambda s: of_map(s.map, s.layer(np.arange(70))),
    "--class-field is for points and polygons": lambda s: of_map(s.map, s.map, class_field="crop"),
    "--group-field is for points and polygons": lambda s: of_map(s.map, s.map, group_field="farm"),
    "repeat a place with another class": lambda s: of_map(s.map, two_years(s)),
    "both the truth and a prediction": lambda s: of_fields(s.layer(s.true), field="CROP"),
    "For a raster, give --map": lambda s: of_fields(s.map),
}


@pytest.mark.parametrize("message", FAULTS)
def test_an_error_names_the_input_at_fault(message, survey):
    with pytest.raises(InputError, match=message):
        FAULTS[message](survey)
