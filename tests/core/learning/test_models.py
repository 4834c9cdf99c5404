from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import special

from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import ClassScore
from fairspace.learning.calibration import temperature_of
from fairspace.learning.inputs.rows import Inputs
from fairspace.learning.models import linear
from fairspace.learning.models.blend import Blend, weigh_members
from fairspace.learning.models.descriptive import FewSamples
from fairspace.learning.models.file import ModelFile
from fairspace.learning.models.kernel import KernelLearner, LocalKernelLearner
from fairspace.learning.models.linear import LinearLearner
from fairspace.learning.models.regional import RegionalLearner
from fairspace.learning.models.trees import DOUBT, TREES, TreeLearner
from fairspace.learning.stages.trials import Candidate, Holdout
from fairspace.learning.training.samples import Samples
from fairspace.learning.training.scorer import best_class
from fairspace.learning.training.task import Task
from fairspace.progress import Progress

WIDTH = 12


def task_of(descriptors, targets, places=None, units=None, classes=4):
    """The first half trains."""
    count = len(targets)
    places = np.zeros((count, 2)) if places is None else places
    inputs = Inputs(torch.from_numpy(places).float(), descriptors=torch.from_numpy(descriptors).half())
    units = np.arange(count) if units is None else units
    samples = Samples(
        inputs, torch.from_numpy(targets), np.zeros(count, int), units, np.ones(count), np.ones(count)
    )
    rows = np.arange(count)
    return Task(
        samples,
        rows[: count // 2],
        rows[count // 2 :],
        Overlay(np.zeros((1, 1), int), (1,)),
        ClassScore(classes),
    )


def fitted(task, *recipe):
    return Holdout(task, 0).candidate(recipe, Progress()).model


@pytest.fixture
def rings(rng):
    """Three rings in two of twelve descriptors. Class 1 never occurs."""
    descriptors = rng.normal(size=(800, WIDTH))
    targets = np.array([0, 2, 3])[np.digitize(np.hypot(*descriptors.T[:2]), [0.9, 1.5])]
    return task_of(descriptors, targets, places=rng.uniform(-0.5, 0.5, (800, 2)))


def test_stored_trees_vote_as_scikit_learns(rings):
    ensemble = pytest.importorskip("sklearn.ensemble")
    values = rings.samples.inputs.descriptors.float().numpy()
    oracle = ensemble.ExtraTreesClassifier(TREES, random_state=0).fit(
        values[:400], rings.samples.targets[:400].numpy()
    )
    votes = fitted(rings, TreeLearner(WIDTH)).infer(rings.validator.inputs).exp().numpy() - DOUBT
    assert votes[:, [0, 2, 3]] == pytest.approx(oracle.predict_proba(values[400:]), abs=1e-5)
    assert votes[:, 1] == pytest.approx(0, abs=1e-6)


def test_the_linear_model_is_scikit_learns_logistic_regression(rng):
    linear_model = pytest.importorskip("sklearn.linear_model")
    descriptors = rng.normal(size=(800, WIDTH))
    targets = np.array([0, 2, 3])[(descriptors[:, :3] + rng.normal(size=(800, 3))).argmax(1)]
    task = task_of(descriptors, targets)
    values = task.samples.inputs.descriptors.float().numpy()
    oracle = linear_model.LogisticRegression(C=1 / (linear.SHRINKAGE * WIDTH)).fit(
        values[:400], targets[:400]
    )
    chances = (
        fitted(task, LinearLearner(slice(0, WIDTH))).infer(task.validator.inputs).exp().numpy() - linear.DOUBT
    )
    assert chances[:, [0, 2, 3]] == pytest.approx(oracle.predict_proba(values[400:]), abs=0.02)
    assert chances[:, 1] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("classes", [1, 7, 256, 300])
def test_the_best_class_is_the_first_of_the_highest(rng, classes):
    outputs = rng.integers(5, size=(200, classes)).astype(np.float32)
    assert np.array_equal(best_class(torch.from_numpy(outputs)), outputs.argmax(1))


def test_the_kernel_finds_the_directions_that_matter(rings):
    kernel = fitted(rings, KernelLearner(WIDTH))
    stretch = kernel.projection.norm(dim=1)
    assert stretch[:2].min() > 2 * stretch[2:].max()
    assert rings.validator(kernel).overall > 0.75


@pytest.mark.parametrize("codes", [(0, 3), (0, 2, 3)])
def test_the_linear_model_names_the_right_classes_when_some_are_absent(rng, codes):
    pytest.importorskip("sklearn")
    targets = rng.choice(codes, 200)
    task = task_of(3 * np.eye(WIDTH)[targets + 4] + rng.normal(0, 0.3, (200, WIDTH)), targets)
    assert task.validator(fitted(task, LinearLearner(slice(4, WIDTH)))).overall == 1


def test_a_local_kernel_learns_classes_that_swap_from_west_to_east(rng):
    descriptors = rng.normal(size=(800, 2))
    places = rng.uniform(-0.5, 0.5, (800, 2))
    task = task_of(descriptors, ((descriptors[:, 0] > 0) ^ (places[:, 0] > 0)).astype(int), places)
    kernel = KernelLearner(2)
    assert task.validator(fitted(task, kernel)).overall < 0.6
    assert task.validator(fitted(task, kernel, LocalKernelLearner())).overall > 0.8


@pytest.mark.parametrize("pattern_is_real", [True, False])
def test_unlabelled_pixels_tell_a_real_pattern_from_a_surveyors_route(rng, pattern_is_real):
    places = rng.uniform(-0.5, 0.5, (2000, 2))
    by_place = ((places[:, 0] > 0) ^ (rng.random(2000) < 0.05)).astype(int)
    task = task_of(np.zeros((2000, 1)), by_place, places, classes=2)
    truth = by_place[1000:] if pattern_is_real else rng.integers(2, size=1000)
    evidence = 2 * (2 * truth - 1 + rng.normal(size=1000))
    probabilities = torch.from_numpy(special.expit(np.column_stack([-evidence, evidence]))).float()
    shares = fitted(task, RegionalLearner(0.06))
    assert shares.is_contradicted(task.validator.inputs, probabilities) != pattern_is_real


def test_a_blend_gives_each_member_its_true_weight(rng):
    by_member = rng.normal(size=(6000, 3, 3)).astype(np.float32)
    truth = (by_member @ [1.5, 0.5, 0] + rng.gumbel(size=(6000, 3))).argmax(1)
    blend = weigh_members(by_member, truth, np.ones(6000), expected=[1 / 3] * 3)
    assert blend.weights.tolist() == pytest.approx([1.5, 0.5, 0], abs=0.08)
    doubtful = weigh_members(by_member, truth, np.full(6000, 1e-4), expected=[1 / 3] * 3)
    assert doubtful.weights.tolist() == pytest.approx([1 / 3] * 3, abs=0.08)


def test_calibration_undoes_overconfidence(rng):
    outputs = rng.normal(0, 2, (8000, 4))
    task = task_of(np.zeros((8000, 1)), (outputs + rng.gumbel(size=outputs.shape)).argmax(1))
    sharp = Candidate(None, (), outputs=torch.from_numpy(3 * outputs[4000:]).float())
    assert temperature_of(sharp, task.validator) == pytest.approx(3, rel=0.06)


def test_thinning_keeps_every_field_and_its_weight(rng):
    units = np.r_[np.repeat(np.arange(100), np.arange(1, 101)), np.full(5050, 100)]
    few = FewSamples.of(task_of(np.zeros((len(units), 1)), units % 4, units=units), seed=0)
    assert len(few.rows) == 600
    by_unit = np.bincount(units[few.rows], few.weights)
    assert by_unit / by_unit.sum() == pytest.approx(np.arange(1, 101) / 5050)


def test_every_kind_of_model_comes_back_from_its_file(rings, make_strips, tmp_path):
    pytest.importorskip("sklearn")
    kernel = KernelLearner(WIDTH)
    recipes = [
        (TreeLearner(WIDTH),),
        (LinearLearner(slice(0, WIDTH)),),
        (kernel,),
        (kernel, LocalKernelLearner()),
        (RegionalLearner(0.1),),
    ]
    members = tuple(fitted(rings, *recipe) for recipe in recipes)
    blend = Blend(members, weights=torch.rand(5), bias=torch.rand(4))
    strips = make_strips(epochs=1)
    network = strips.base()
    ModelFile({}, {}, {"blend": replace(blend, members=(blend, *members[1:])), "network": network}).write(
        tmp_path / "m", "test"
    )
    read = ModelFile.read(str(tmp_path / "m"), "test").models
    inputs = rings.validator.inputs
    assert torch.allclose(read["blend"].members[0].infer(inputs), blend.infer(inputs), atol=1e-3)
    assert torch.equal(
        read["network"].infer(strips.task.validator.inputs), network.infer(strips.task.validator.inputs)
    )
