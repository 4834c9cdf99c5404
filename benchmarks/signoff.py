"""How often intervals and verdicts from samples are right, on real maps whose dense labels are the truth."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from fairspace import api
from fairspace.fairness.measures import MIN_UNITS
from fairspace.fairness.scores import ClassScore
from fairspace.fairness.survey.bounds import wilson
from fairspace.fairness.survey.verdicts import FAIL, PASS, UNDECIDED, points_to_decide, verdicts
from fairspace.sampling.drawing.rounds import first_round, next_round

from .datasets import DATA, north_dakota, raleigh
from .draws import Draw, Population

Figures = dict[str, object]
RARE = 0.01  # Of a zone.
CLEAR_GAP = 0.1


def interval_figures(draws: list[Draw], score: ClassScore) -> Figures:
    population = draws[0].population
    true = population.true_scores(score)
    true_area = population.true_pixels
    present = true_area > 0
    rare = present & (true_area < RARE * true_area.sum(1, keepdims=True))
    covered, widths, binomial, area_covered, rare_covered, common_covered = ([] for _ in range(6))
    no_width = 0
    for draw in draws:
        values, (low, high) = draw.scores(score)
        assessed = (draw.points >= MIN_UNITS) & (draw.points < population.pixels.sum(1))
        plain = wilson(values, 1.96**2 / draw.points.clip(1))
        covered += ((low <= true) & (true <= high))[assessed & np.isfinite(values)].tolist()
        widths.append(np.nansum((high - low)[assessed]))
        binomial.append(np.nansum((plain.high - plain.low)[assessed]))
        areas = draw.areas()
        holds = (areas.low <= true_area + 1e-6) & (true_area <= areas.high + 1e-6)
        area_covered += holds[assessed[:, None] & present].tolist()
        rare_covered += holds[assessed[:, None] & rare].tolist()
        common_covered += holds[assessed[:, None] & present & ~rare].tolist()
        no_width += np.sum((areas.high <= areas.low)[assessed]) + np.sum((high <= low)[assessed])
    return {
        "scores covered": f"{np.mean(covered):.1%}",
        "width / binomial": f"{sum(widths) / sum(binomial):.2f}",
        "areas covered": f"{np.mean(area_covered):.1%}",
        "under 1%": f"{np.mean(rare_covered):.1%}",
        "over 1%": f"{np.mean(common_covered):.1%}",
        "no width": no_width,
    }


def verdict_figures(
    population: Population, score: ClassScore, size: int, draws: int, rng: np.random.Generator
) -> Figures:
    """Each zone gets a threshold of its own: its true score, where any verdict counts as wrong, or one clearly under."""
    true = population.true_scores(score)
    room = population.pixels.sum(1)
    first = first_round(population.pixels, size=size, margin=None, expected=0.7)
    members = population.members(first)
    sampled = first.strata.by_zone(first.points) < room
    found: dict[str, list[np.ndarray]] = {"at": [], "under": []}
    for _ in range(draws):
        draw = population.draw(members, first, rng)
        values, interval = draw.scores(score)
        for case, threshold in (("at", true), ("under", true - CLEAR_GAP)):
            early = verdicts(interval, threshold)
            more = points_to_decide(np.nan_to_num(values, nan=0.7), threshold, draw.points, np.ones(len(true)), room)
            second = next_round(first, None, np.where(early == UNDECIDED, more, 0).astype(int))
            both = population.draw(members, second, rng, earlier=draw)
            late = verdicts(both.scores(score)[1], threshold)
            found[case].append(np.stack([early, late])[:, sampled & (both.points < room)])
    at = np.hstack(found["at"])
    under = np.hstack(found["under"])
    return {
        "wrong, one round": f"{np.mean(at[0] != UNDECIDED):.1%}",
        "wrong, two rounds": f"{np.mean((at != UNDECIDED).any(0)):.1%}",
        "of which passes": f"{np.mean((at == PASS).any(0)):.1%}",
        "0.1 above: pass, one round": f"{np.mean(under[0] == PASS):.0%}",
        "two rounds": f"{np.mean(under[1] == PASS):.0%}",
        "fail": f"{np.mean((under == FAIL).any(0)):.1%}",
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
                "area covered": np.mean(((shares.low <= true_shares) & (true_shares <= shares.high))[classes]),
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
    parser.add_argument("--north-dakota", type=Path, help="its map; by default a base model is trained")
    parser.add_argument("--raleigh", type=Path, help="the same")
    given = parser.parse_args()
    scenes = [
        ("North Dakota", north_dakota(), given.north_dakota, DATA / "north_dakota" / "counties.gpkg"),
        ("Raleigh", raleigh(), given.raleigh, None),
    ]
    measured = []
    for name, inputs, map_path, zones in scenes:
        with tempfile.TemporaryDirectory() as folder:
            if map_path is None:
                api.train(**inputs, method="base", grids="2x2", out=folder)
            population = Population.read(map_path or Path(folder, "map.tif"), inputs["labels"], zones)
        measured.append(measure(name, population, given.score, given.draws, given.seed))
    for parts in zip(*measured):
        print_table([row for part in parts for row in part])


if __name__ == "__main__":
    main()
