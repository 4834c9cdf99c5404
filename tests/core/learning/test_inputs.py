import numpy as np
import pytest
import torch
from scipy import ndimage

from fairspace.bands import Band
from fairspace.errors import EngineError
from fairspace.learning.device import choose_device, resident
from fairspace.learning.inputs.encoder import HALO, Encoder
from fairspace.learning.inputs.location import Frame, Location, nearness_map


def test_the_neighbourhood_is_the_mean_of_the_valid_pixels(rng):
    values, valid = rng.normal(size=(1, 40, 44)).astype(np.float32), rng.random((40, 44)) < 0.8
    encoder = Encoder.fit(values.reshape(-1, 1), [Band("a")], 10**6, False)
    own = (values[0] - encoder.mean.item()) * encoder.components.item() * valid
    means = [own] + [
        ndimage.uniform_filter(own, size) / ndimage.uniform_filter(valid * 1.0, size) for size in (3, 9, 27)
    ]
    expected = 2 * np.diff(means, axis=0)[:, HALO:-HALO, HALO:-HALO].reshape(3, -1)
    assert encoder.summarise(torch.from_numpy(values), torch.from_numpy(valid))[:3].numpy() == pytest.approx(
        expected, abs=1e-4
    )


def test_a_constant_band_does_no_harm(rng):
    sample = np.column_stack([rng.normal(size=500), np.full(500, 7.0), np.zeros(500)])
    encoder = Encoder.fit(sample, [Band(name) for name in "abc"], 500, False)
    inputs = encoder.encode_pixels(torch.tensor(sample.T, dtype=torch.float32))
    assert inputs[:, 0].std() > 0.5
    assert inputs[:, 1:].abs().max() < 1e-3


def test_location_fades_smoothly_away_from_the_labels(rng):
    labelled = rng.uniform(-0.5, [0, 0.5], (20_000, 2)).astype(np.float32)
    location = Location(
        Frame(0, 0, 1), nearness_map(labelled[500:], labelled[:500]), np.empty(0), np.empty(0)
    )
    weight = location.weight(np.column_stack([np.linspace(-0.25, 2, 9001), np.zeros(9001)]))
    assert weight[0] == 1
    assert not weight[1800:].any()
    assert np.abs(np.diff(weight)).max() < 0.02


@pytest.mark.parametrize(
    ("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_order_of_devices(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device().type == chosen
    if not cuda:
        with pytest.raises(EngineError, match=r"cuda was asked for.*auto or cpu"):
            choose_device("cuda")


def test_samples_stay_on_the_host_when_the_gpu_is_short_of_memory(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (1000, 10**9))
    assert resident(torch.zeros(1000), torch.device("cuda")).is_cpu
