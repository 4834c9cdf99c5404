import numpy as np
import pytest
from fairlearn.metrics import MetricFrame
from sklearn import metrics

from fairspace.fairness import overlay as overlay_module
from fairspace.fairness.measures import Scores, accuracy_gaps
from fairspace.fairness.overlay import Overlay, distinct_rows
from fairspace.fairness.scores import ClassScore, Rmse, count_by

ORACLES = {
    ClassScore(5): lambda t, p, **w: metrics.f1_score(t, p, average="weighted", zero_division=0, **w),
    ClassScore(5, "macro-f1"): lambda t, p, **w: metrics.f1_score(
        t, p, average="macro", zero_division=0, **w
    ),
    ClassScore(5, "accuracy"): metrics.accuracy_score,
    ClassScore(5, single=2): lambda t, p, **w: metrics.f1_score(t == 2, p == 2, zero_division=0, **w),
    Rmse(): metrics.root_mean_squared_error,
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("score", ORACLES, ids=lambda score: score.title)
def test_every_partition_scores_as_fairlearn_does(score, seed, monkeypatch):
    # The smaller limit makes the partitionings count in several groups.
    monkeypatch.setattr(overlay_module, "GROUP_ATOMS", (2000, 4)[seed % 2])
    rng = np.random.default_rng(seed)
    truth = rng.choice(5, 150, p=[0.5, 0.3, 0.15, 0.04, 0.01])
    predicted, weights = (
        np.where(rng.random(150) < 0.6, truth, rng.integers(5, size=150)),
        rng.uniform(0.2, 3, 150),
    )
    table = np.column_stack([rng.integers(-1, size, size=150) for size in (2, 3, 7)])
    overlay, (atoms,) = Overlay.join([table], (2, 3, 7))
    pooled, parts = overlay.counts(atoms, score, truth, predicted, weights)
    values, units = rng.random(overlay.partitions), rng.integers(40, size=len(atoms))
    assert overlay.to_atoms(values) == pytest.approx(overlay.membership.T @ values)
    for groups, part in zip(table.T, overlay.slices):
        assert overlay.count_units(atoms, units)[part].tolist() == [
            len(set(units[groups == one])) for one in range(part.stop - part.start)
        ]
        frame = MetricFrame(
            metrics=ORACLES[score],
            y_true=truth,
            y_pred=predicted,
            sensitive_features=groups,
            sample_params={"sample_weight": weights},
        )
        assert score.value(parts[part]) == pytest.approx(frame.by_group.drop(-1).to_numpy())
        assert score.value(pooled) == pytest.approx(frame.overall)


def test_distinct_rows_survives_columns_too_wide_to_pack(rng):
    table = rng.integers(-1, 2, (300, 3)).repeat(4, axis=1) * 2**30
    first, row = distinct_rows(list(table.T))
    assert len(first) == len(np.unique(table, axis=0))
    assert (table[first][row] == table).all()


def test_influence_is_the_effect_of_leaving_a_block_out(rng):
    score, truth = ClassScore(3), rng.integers(3, size=20_000)
    predicted = np.where(rng.random(20_000) < 0.7, truth, 0)
    counts = count_by(np.arange(20_000) // 20, 1000, score, score.terms(truth, predicted))
    left_out = score.value(counts.sum(0)) - score.value(counts.sum(0) - counts)
    assert score.influence(counts) / 20_000 == pytest.approx(left_out, abs=2e-6)


def test_measures_worked_by_hand():
    overlay = Overlay(np.zeros((1, 2), int), (2, 3))
    base = Scores(ClassScore(2), overlay, 0.7, np.array([0.5, 0.8, 0.6, 0.9, np.nan]))
    fair = Scores(ClassScore(2), overlay, 0.75, np.array([0.65, 0.8, 0.7, 0.85, np.nan]))
    expected = {
        "worst": [0.65, 0.7],
        "spread": [0.075, 0.075],
        "shortfall": [0.025, 0],
        "m_fair": [0.075, 0.075],
        "m_fair_squared": [0.01125, 0.00625],
    }
    assert fair.summary(base) == {name: pytest.approx(values) for name, values in expected.items()}
    assert fair.best_fifth_gain(base) == pytest.approx(-0.05)


def test_for_rmse_higher_is_worse():
    scores = Scores(Rmse(), Overlay(np.zeros((1, 1), int), (2,)), 10, np.array([8.0, 14.0]))
    assert (scores.worst(), scores.shortfall(scores)) == (14, 2)


def test_the_adjusted_gap_tells_harder_classes_from_worse_mapping():
    # Hits, misses and false alarms of an easy class (recall 0.9) and a hard one (0.5).
    by_mix = np.array([[81, 5, 9, 5, 5, 9], [9, 45, 1, 45, 45, 1]], float)
    mix, by_class = accuracy_gaps(ClassScore(2), by_mix.sum(0), by_mix)
    assert (mix, by_class.sum(1)) == (pytest.approx([0.16, -0.16]), pytest.approx([0, 0]))
    by_mapping = np.array([[50, 30, 0, 20, 20, 0], [40, 20, 10, 30, 30, 10]], float)
    mix, by_class = accuracy_gaps(ClassScore(2), by_mapping.sum(0), by_mapping)
    assert (mix, by_class.sum(1)) == (pytest.approx([0, 0]), pytest.approx([0.1, -0.1]))
