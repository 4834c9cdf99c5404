import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from scipy import ndimage

from fairspace.bands import Band
from fairspace.errors import EngineError
from fairspace.learning import classifying
from fairspace.learning.classifier import Classifier
from fairspace.learning.classifying import classify
from fairspace.learning.device import choose_device, preparing_device, resident
from fairspace.learning.inputs import location as position
from fairspace.learning.inputs.context import HALO, OFFSETS, RADIUS, Surroundings
from fairspace.learning.inputs.convolutions import TAPS, Convolutions, random_kernels
from fairspace.learning.inputs.describer import Describer
from fairspace.learning.inputs.encoder import Encoder
from fairspace.learning.inputs.location import Frame, Location, nearness_map
from fairspace.learning.inputs.pixels import Pixels
from fairspace.learning.inputs.rows import Inputs
from fairspace.learning.models.network import Architecture, Network
from fairspace.learning.smoothing import Smoothing
from fairspace.legend import Legend

BANDS = [Band(name) for name in "abc"]
MARGIN = HALO + RADIUS


@pytest.fixture
def window(rng):
    """Taller than a strip, with holes."""
    values = rng.normal(size=(3, 100, 44)).astype(np.float32)
    valid = rng.random((100, 44)) < 0.8
    encoder = Encoder.fit(values.reshape(3, -1).T, BANDS, 10**6, False)
    components = np.einsum("kb,brc->krc", encoder.components, values - encoder.mean.numpy()[:, None, None])
    return encoder, values, valid, components * valid


def test_the_context_is_what_its_definitions_say(window):
    encoder, values, valid, components = window
    context = encoder.summarise(torch.from_numpy(values), torch.from_numpy(valid))
    inner = np.s_[..., HALO:-HALO, HALO:-HALO]
    used = valid[inner].ravel()

    def by_pixel(image):
        return image[inner].reshape(len(image), -1).T[used]

    found = Surroundings.of(context.inputs.T[used], torch.from_numpy(by_pixel(components)).float())
    for size, mean in zip((3, 9, 27), found.means):
        sums = ndimage.uniform_filter(components, (1, size, size))
        assert mean.numpy() == pytest.approx(
            by_pixel(sums) / by_pixel(ndimage.uniform_filter(valid[None] * 1.0, (1, size, size))), abs=1e-4
        )

    neighbours = np.stack([np.roll(components, np.negative(offset), (1, 2)) for offset in OFFSETS])
    present = np.stack([np.roll(valid, np.negative(offset), (0, 1)) for offset in OFFSETS])
    differences = np.where(present, np.square(neighbours - components).mean(1), np.inf)
    weights = 1 / (1 + 3 * differences) ** 2
    alike = (weights[:, None] * neighbours).sum(0) / weights.sum(0).clip(1e-9)
    assert context.differences.T[used].numpy() == pytest.approx(by_pixel(differences), rel=1e-4)
    assert found.alike.numpy() == pytest.approx(by_pixel(alike), abs=1e-4)
    east, west = OFFSETS.index((0, 1)), OFFSETS.index((0, -1))
    slope = (neighbours[east] - components) * present[east] - (neighbours[west] - components) * present[west]
    assert context.inputs.T[used][:, 4:7].numpy() == pytest.approx(by_pixel(slope), abs=1e-4)


def make_classifier(encoder, smoothing):
    torch.manual_seed(0)
    shape = Architecture(3, 4, 16, context=encoder.context_width)
    plain = Network(shape)
    located = Network(Architecture(**vars(shape) | {"position": position.WIDTH}))
    places = np.random.default_rng(0).uniform(-0.5, 0, (500, 2)).astype(np.float32)
    location = Location(Frame(0, 0, 1), nearness_map(places[50:], places[:50]), np.empty(0), np.empty(0))
    return Classifier(
        BANDS, Legend().only([1, 2, 3, 4]), encoder, plain, located, location, smoothing=smoothing
    )


def outputs_of(classifier, window, device, margin=MARGIN):
    encoder, values, valid, _ = window
    pixels = Pixels.of_window(
        encoder.to(preparing_device(device)),
        values,
        valid,
        halo=margin,
        locate=lambda rows, columns: ((np.column_stack([rows, columns]) + margin) / 100 - 0.5).astype(
            np.float32
        ),
    )
    wanted = np.flatnonzero(valid[margin:-margin, margin:-margin])
    return torch.cat([outputs for (outputs,) in classify([classifier.on(device)], pixels, wanted)]).cpu()


def test_smoothing_is_a_mean_of_the_valid_neighbours_by_nearness_and_likeness(window, device):
    encoder, _, valid, components = window
    valid = valid[HALO:-HALO, HALO:-HALO]
    components = components[:, HALO:-HALO, HALO:-HALO]
    raw = np.zeros((*valid.shape, 4))
    raw[valid] = outputs_of(make_classifier(encoder, None), window, torch.device("cpu"), margin=HALO).softmax(
        1
    )
    expected = np.zeros_like(raw)
    for offset in OFFSETS:
        back = np.negative(offset)
        difference = np.square(np.roll(components, back, (1, 2)) - components).mean(0)
        weight = (
            2 / np.square(offset).sum() / (1 + 0.5 * difference) ** 2 if any(offset) else np.ones(valid.shape)
        )
        expected += weight[..., None] * np.roll(raw, back, (0, 1))
    expected = expected[RADIUS:-RADIUS, RADIUS:-RADIUS][valid[RADIUS:-RADIUS, RADIUS:-RADIUS]]
    found = outputs_of(make_classifier(encoder, Smoothing(strength=2, edge=0.5)), window, device).exp()
    assert found.numpy() == pytest.approx(expected / expected.sum(1, keepdims=True), abs=1e-4)


@pytest.mark.parametrize("smoothing", [None, Smoothing(strength=2, edge=0.5)])
def test_a_whole_run_and_scattered_pixels_get_the_same_outputs(window, rng, monkeypatch, smoothing):
    encoder, values, valid, _ = window
    pixels = Pixels.of_window(encoder, values, valid, halo=MARGIN)
    classifiers = [make_classifier(encoder, one).without_location() for one in (smoothing, None)]
    # Unordered and repeated, as points that share a pixel are.
    wanted = rng.choice(np.flatnonzero(valid[MARGIN:-MARGIN, MARGIN:-MARGIN]), 500)
    monkeypatch.setattr(classifying, "SMOOTHED_AT_ONCE", 0)
    found = []
    for nearly_all in (0, np.inf):
        monkeypatch.setattr(classifying, "NEARLY_ALL", nearly_all)
        [outputs] = classify(classifiers, pixels, wanted)
        found.append(outputs)
    torch.testing.assert_close(*found)


@pytest.mark.parametrize("periods", [2, 13])
def test_sparse_convolutions_are_torchs_dense_ones(rng, periods):
    kernels = random_kernels(5, rng)
    series = torch.from_numpy(rng.normal(size=(7, 5, periods))).float()
    padded = torch.nn.functional.pad(series, (TAPS // 2, TAPS // 2), mode="replicate")
    expected = torch.nn.functional.conv1d(padded, kernels).permute(2, 1, 0)
    torch.testing.assert_close(Convolutions.of(kernels, periods)(series), expected)


def test_of_very_many_bands_the_leading_axes_are_kept(rng, monkeypatch):
    sample = rng.normal(size=(2000, 6)) * [9, 7, 5, 4, 3, 2] @ rng.normal(size=(6, 60))
    sample += rng.normal(0, 0.01, sample.shape)
    bands = [Band(f"b{number}") for number in range(60)]
    exact = Encoder.fit(sample, bands, 10**6, False)
    monkeypatch.setattr("fairspace.learning.inputs.encoder.MOST_AXES", 20)
    reduced = Encoder.fit(sample, bands, 10**6, False)
    assert reduced.core.shape == (20, 60)
    likeness = torch.cosine_similarity(reduced.components[:6], exact.components[:6])
    assert likeness.numpy() == pytest.approx(1, abs=1e-3)


def test_a_windows_inputs_are_made_wholly_on_the_encoders_device(window):
    encoder, values, valid, _ = window
    pixels = Pixels.of_window(
        encoder.to(torch.device("meta")),
        values,
        valid,
        halo=MARGIN,
        locate=lambda rows, _: np.zeros((len(rows), 2), np.float32),
    )
    assert pixels.inputs(np.arange(9)).values.is_meta


def test_threads_take_turns_on_an_apple_gpu(window):
    inside = threading.Semaphore(1)

    def infer(inputs):
        assert inside.acquire(blocking=False), "two threads are on the device"
        time.sleep(0.005)
        inside.release()
        return torch.zeros(len(inputs), 2)

    classifier = Classifier(BANDS, Legend(), window[0], Mock(infer=infer), device=torch.device("mps"))
    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(classifier.infer, [Inputs(torch.zeros(1, 3))] * 12))) == 12


def test_an_lstm_validates_in_pieces_that_fit_a_small_gpu():
    network = Network(Architecture(core=365 * 8, outputs=4, periods=365)).to("meta")
    (first, *_) = network.pieces(131_072)
    gates = (first.stop - first.start) * 365 * 4 * network.reader.lstm.hidden_size
    assert 4 * gates < 2**28
    network = Network(Architecture(core=8, outputs=4, periods=2))
    network.infer(Inputs(torch.zeros(3, 8)))
    assert not network.reader.lstm.training


@pytest.mark.parametrize("is_wide", sorted({False, torch.backends.mkldnn.is_available()}))
@pytest.mark.parametrize("periods", [0, 3])
def test_a_network_infers_what_its_layers_give(monkeypatch, is_wide, periods):
    monkeypatch.setattr("fairspace.learning.models.network.HAS_WIDE_VECTORS", is_wide)
    network = Network(Architecture(core=9, outputs=5, width=24, periods=periods))
    values = torch.randn(9, 4100).T
    torch.testing.assert_close(network.infer(Inputs(values)), network(values))


def test_descriptors_hold_ndvi_and_each_variables_peak(rng):
    bands = [Band("red"), Band("nir"), *(Band("evi", date(2020, month, 1)) for month in range(1, 9))]
    values = rng.uniform(100, 900, (300, len(bands))).astype(np.float32)
    encoder = Encoder.fit(values, bands, 300, False)
    inputs = Inputs(encoder.encode_pixels(torch.from_numpy(values.T)))
    descriptors = Describer.fit(encoder, bands, inputs)(inputs).descriptors.float().numpy()
    ndvi = (values[:, 1] - values[:, 0]) / (values[:, 1] + values[:, 0])
    for term in (ndvi, values[:, 2:].max(1)):
        standard = (term - term.mean()) / term.std()
        assert np.abs(standard @ descriptors / len(term)).max() > 0.999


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
