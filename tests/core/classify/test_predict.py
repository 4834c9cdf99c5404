import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from scenes import read, write_raster

from fairspace import api
from fairspace.errors import InputError
from fairspace.io import imagery
from fairspace.synthetic.scene import BANDS, write_scene

STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture
def predict(trained, tmp_path):
    """Predicts from the training image, or from other values saved like it."""
    with rasterio.open(trained.inputs["image"]) as source:
        saved_as = {"transform": source.transform, "crs": source.crs, "names": BANDS}

    def run(values=None, save=(), **options):
        image = (
            trained.inputs["image"]
            if values is None
            else write_raster(tmp_path / "new.tif", values, **saved_as | dict(save))
        )
        settings = {"model": trained.out / "model.safetensors", "image": image, "device": "cpu"} | options
        return api.predict(**settings, out=tmp_path / "map.tif"), read(tmp_path / "map.tif")

    run.values, run.transform = read(trained.inputs["image"]), saved_as["transform"]
    return run


def test_the_model_file_repeats_the_training_map_in_any_windows(predict, trained, monkeypatch):
    monkeypatch.setattr(imagery, "WINDOW_VALUES", 1)
    result, mapped = predict()
    assert result["uses_location"]
    assert (mapped != read(trained.out / "map.tif")).mean() < 1e-4


def test_bands_are_matched_by_name(predict):
    names = [name.lower().replace("b0", "b") for name in BANDS[::-1]]
    extra = np.concatenate([predict.values[::-1], np.full_like(predict.values[:1], np.nan, np.float32)])
    assert (predict(extra, {"names": [*names, "B01"]})[1] == predict()[1]).all()


def test_a_clip_of_the_training_imagery_is_still_known(predict):
    clip = {"transform": predict.transform @ predict.transform.translation(100, 0)}
    result, mapped = predict(predict.values[:, :140, 100:], clip)
    assert result["uses_location"]
    assert (mapped[:120, 20:] == predict()[1][:120, 120:]).mean() > 0.9999


def test_next_years_imagery_is_mapped_without_location(predict, tmp_path):
    (tmp_path / "next").mkdir()
    next_year = write_scene(tmp_path / "next", side=240, seed=4)
    result, mapped = predict(image=next_year["image"])
    assert not result["uses_location"]
    assert (mapped == predict(image=next_year["image"], location="off")[1]).all()
    assert (mapped == read(next_year["labels"])).mean() > 0.85


def test_confidence_and_unfamiliar_pixels(predict, trained, tmp_path):
    cloudy = predict.values.copy()
    cloudy[:, :10, :10] = 9000
    _, mapped = predict(cloudy, confidence=tmp_path / "c.tif", unfamiliar=tmp_path / "u.tif")
    confidence, unfamiliar, right = (
        read(tmp_path / "c.tif"),
        read(tmp_path / "u.tif"),
        mapped == read(trained.inputs["labels"]),
    )
    assert unfamiliar[:10, :10].all()
    assert unfamiliar[10:].mean() < 0.005
    assert confidence[right].mean() > confidence[~right].mean() + 10


def test_other_imagery_is_refused_with_the_cause(predict):
    with pytest.raises(InputError, match=r"needs 10 band.*has 9 band"):
        predict(predict.values[:9], {"names": BANDS[:9]})
    renamed = {"names": [f"S{n}" for n in range(10)]}
    with pytest.raises(InputError, match="--by-position"):
        predict(predict.values, renamed)
    assert predict(predict.values, renamed, by_position=True)[0]["uses_location"]
    with pytest.raises(InputError, match=r"another scale.*typically 0\.0\d+, and was \d{3}"):
        predict(predict.values / 1e4)
    with pytest.raises(InputError, match="60 m pixels"):
        predict(predict.values, {"transform": predict.transform @ predict.transform.scale(3)})


def test_a_broken_or_newer_model_file_is_refused(predict, trained, tmp_path):
    model, other = trained.out / "model.safetensors", tmp_path / "other.safetensors"
    other.write_bytes(model.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"Cannot read .*other\.safetensors"):
        predict(model=other)
    with safe_open(model, "pt") as file:
        header = json.loads(file.metadata()["fairspace"]) | {"format_version": 99}
    save_file(load_file(model), other, {"fairspace": json.dumps(header)})
    with pytest.raises(InputError, match="Upgrade"):
        predict(model=other)


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_an_earlier_format_still_maps_as_it_did(tmp_path, version):
    result = api.predict(
        model=STORED / f"classifier-{version}.safetensors",
        image=STORED / f"classifier-{version}-image.tif",
        confidence=tmp_path / "confidence.tif",
        out=tmp_path / "map.tif",
    )
    assert result["uses_location"]
    assert (read(tmp_path / "map.tif") == read(STORED / f"classifier-{version}-map.tif")).mean() > 0.999
    if version == 2:
        assert (
            read(tmp_path / "confidence.tif") == read(STORED / "classifier-2-confidence.tif")
        ).mean() > 0.999


def test_probabilities_name_their_classes_and_hold_the_map_and_its_confidence(predict, trained, tmp_path):
    _, mapped = predict(confidence=tmp_path / "c.tif", probabilities=tmp_path / "p.tif")
    percents = read(tmp_path / "p.tif")
    with rasterio.open(tmp_path / "p.tif") as raster:
        assert raster.descriptions[:3] == ("Maize", "Soybean", "Wheat")
    confidence = read(tmp_path / "c.tif")
    assert (np.take_along_axis(percents, mapped[None] - 1, 0)[0] == percents.max(0)).all()
    assert (percents.max(0) == confidence).all()
    assert np.abs(confidence.astype(int) - read(trained.out / "confidence.tif")).max() <= 1


def test_a_map_is_not_written_under_the_name_of_another_format(trained, tmp_path):
    with pytest.raises(InputError, match=r"map\.png.*end the name with \.tif"):
        api.predict(
            model=trained.out / "model.safetensors", image=trained.inputs["image"], out=tmp_path / "map.png"
        )
