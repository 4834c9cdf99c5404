"""How often intervals and verdicts from samples are right, on real maps whose dense labels are the truth."""

from __future__ import annotations

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from fairspace import api
from fairspace.fairness.scores import ClassScore
from fairspace.fairness.survey.bounds import wilson
from fairspace.fairness.survey.verdicts import UNDECIDED, likely_scores, points_to_decide, verdicts
from fairspace.sampling.drawing.rounds import Round, first_round, next_round

from .datasets import DATA, north_dakota, raleigh
from .draws import Draw, Population

Figures = dict[str, object]
RARE = 0.01  # Of a zone.
THRESHOLD = 0.7


def interval_figures(draws: list[Draw], score: ClassScore) -> Figures:
    population = draws[0].population
    true = population.true_scores(score)
    true_area = population.true_pixels
    present = true_area > 0
    rare = present & (true_area < RARE * true_area.sum(1, keepdims=True))
    found: dict[str, list[np.ndarray]] = defaultdict(list)
    for draw in draws:
        values, (low, high) = draw.scores(score)
        assessed = np.isfinite(values) & (draw.points < population.pixels.sum(1))
        plain = wilson(values, 1.96**2 / draw.points.clip(1))
        found["scores"].append(((low <= true) & (true <= high))[assessed])
        found["width"].append((high - low)[assessed])
        found["binomial"].append((plain.high - plain.low)[assessed])
        areas = draw.areas()
        holds = (areas.low <= true_area + 1e-6) & (true_area <= areas.high + 1e-6)
        found["areas"].append(holds[assessed[:, None] & present])
        found["rare"].append(holds[assessed[:, None] & rare])
        found["area width"].append((areas.high - areas.low)[assessed].ravel())
    joined = {name: np.concatenate(parts) for name, parts in found.items()}
    return {
        "scores covered": f"{joined['scores'].mean():.1%}",
        "width / binomial": f"{joined['width'].sum() / joined['binomial'].sum():.2f}",
        "areas covered": f"{joined['areas'].mean():.1%}",
        "rare classes covered": f"{joined['rare'].mean():.1%}",
        "no width": np.sum(joined["width"] <= 0) + np.sum(joined["area width"] <= 0),
    }


def two_rounds(
    draw: Draw,
    first: Round,
    members: list[np.ndarray],
    threshold: np.ndarray,
    score: ClassScore,
    rng: Generator,
) -> np.ndarray:
    """The verdicts before and after each open zone gets its `more_points`, in the zones that stay a sample."""
    room = draw.population.pixels.sum(1)
    values, interval = draw.scores(score)
    early = verdicts(interval, threshold)
    likely = likely_scores(values, interval, otherwise=THRESHOLD)
    more = points_to_decide(
        values, likely, threshold, points=draw.points, rounds=np.ones(len(room)), pixels=room
    )
    needed = np.where(early == UNDECIDED, more, 0).astype(int)
    second = next_round(first, size=needed.sum(), needed=needed)
    both = draw.population.draw(members, second, rng, earlier=draw)
    _, interval = both.scores(score)
    return np.stack([early, verdicts(interval, threshold)])[:, both.points < room]


def verdict_figures(
    population: Population, score: ClassScore, size: int, draws: int, rng: Generator
) -> Figures:
    """First each zone's threshold is its true score, where any verdict counts as wrong. Then all have THRESHOLD."""
    true = population.true_scores(score)
    first = first_round(population.pixels, size=size, margin=None, expected=THRESHOLD)
    members = population.members(first)
    at_truth = []
    at_fixed = []
    for _ in range(draws):
        draw = population.draw(members, first, rng)
        at_truth.append(two_rounds(draw, first, members, true, score, rng))
        at_fixed.append(two_rounds(draw, first, members, np.full(len(true), THRESHOLD), score, rng))
    wrong = np.hstack(at_truth) != UNDECIDED
    early, late = np.hstack(at_fixed) != UNDECIDED
    return {
        "wrong, one round": f"{wrong[0].mean():.1%}",
        "wrong, two rounds": f"{wrong.any(0).mean():.1%}",
        f"decided at {THRESHOLD:.2f}": f"{early.mean():.0%}",
        "of the rest, by `more_points`": f"{late[~early].mean():.0%}",
    }


def sharper_figures(draws: list[Draw], score: ClassScore) -> Figures:
    population = draws[0].population
    true = population.true_scores(score)
    total = population.pixels.sum(1, keepdims=True)
    true_shares = population.true_pixels / total
    rows = []
    for draw in draws:
        direct, _ = draw.scores(score)
        sharp, shares = draw.sharper(score)
        assessed = np.isfinite(direct) & (draw.points < total[:, 0])
        classes = assessed[:, None] & (true_shares > RARE)
        worst = np.where(assessed, true, np.inf).argmin()
        rows.append(
            {
                "direct": np.mean((direct - true)[assessed] ** 2),
                "sharp": np.mean((sharp.value - true)[assessed] ** 2),
                "covered": np.mean(((sharp.low <= true) & (true <= sharp.high))[assessed]),
                "direct finds": np.sum(direct[assessed] < direct[worst]) < 3,
                "sharp finds": np.sum(sharp.value[assessed] < sharp.value[worst]) < 3,
                "direct area": np.mean((draw.areas().estimate / total - true_shares)[classes] ** 2),
                "sharp area": np.mean((shares.value - true_shares)[classes] ** 2),
                "area covered": np.mean(
                    ((shares.low <= true_shares) & (true_shares <= shares.high))[classes]
                ),
            }
        )
    mean = pd.DataFrame(rows).mean()
    return {
        "direct error": f"{mean['direct'] ** 0.5:.3f}",
        "sharper error": f"{mean['sharp'] ** 0.5:.3f}",
        "ratio": f"{(mean['sharp'] / mean['direct']) ** 0.5:.2f}",
        "covered": f"{mean['covered']:.1%}",
        "worst zone in the lowest three": f"{mean['direct finds']:.0%}; {mean['sharp finds']:.0%}",
        "areas: ratio": f"{(mean['sharp area'] / mean['direct area']) ** 0.5:.2f}",
        "areas: covered": f"{mean['area covered']:.1%}",
    }


def measure(name: str, population: Population, kind: str, count: int, seed: int) -> list[list[Figures]]:
    """The rows of the three tables."""
    rng = np.random.default_rng(seed)
    score = ClassScore(population.shape[1], kind)

    def own(size: int) -> list[Draw]:
        first = first_round(population.pixels, size=size, margin=None, expected=0.7)
        members = population.members(first)
        return [population.draw(members, first, rng) for _ in range(count)]

    def at_random(size: int) -> list[Draw]:
        return [population.draw_at_random(size, rng) for _ in range(count)]

    def rows(figures: Callable[[list[Draw], ClassScore], Figures], sizes: tuple[int, ...]) -> list[Figures]:
        return [
            {"map": name, "sample": f"{size:,}, {way}", **figures(draw(size), score)}
            for way, draw in (("`sample`", own), ("random", at_random))
            for size in sizes
        ]

    decided = {"map": name, "sample": "1,080", **verdict_figures(population, score, 1080, count, rng)}
    return [rows(interval_figures, (500, 1080)), [decided], rows(sharper_figures, (500,))]


def print_table(rows: list[Figures]) -> None:
    print(f"\n| {' | '.join(rows[0])} |\n|{'---|' * len(rows[0])}")
    for row in rows:
        print(f"| {' | '.join(map(str, row.values()))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--score", default="f1", choices=["f1", "accuracy", "macro-f1"])
    parser.add_argument("--only", choices=["North Dakota", "Raleigh"])
    parser.add_argument("--north-dakota", type=Path, help="its map; by default a base model is trained")
    parser.add_argument("--raleigh", type=Path, help="the same")
    given = parser.parse_args()
    scenes = [
        ("North Dakota", north_dakota(), given.north_dakota, DATA / "north_dakota" / "counties.gpkg"),
        ("Raleigh", raleigh(), given.raleigh, None),
    ]
    measured = []
    for name, inputs, map_path, zones in scenes:
        if given.only not in (None, name):
            continue
        with tempfile.TemporaryDirectory() as folder:
            if map_path is None:
                api.train(**inputs, method="base", grids="2x2", out=folder)
            population = Population.read(map_path or Path(folder, "map.tif"), inputs["labels"], zones)
        measured.append(measure(name, population, given.score, given.draws, given.seed))
    for parts in zip(*measured):
        print_table([row for part in parts for row in part])


if __name__ == "__main__":
    main()
