import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scenes import QUICK, imagery_of, patchwork, pixel_box, read, scores_of, write_layer, write_raster
from sklearn import metrics

from fairspace import api
from fairspace.assess.probing import Harm, ProbeVerdict, Reaction
from fairspace.report.confusion import Matrix
from fairspace.report.wording import probe as probe_wording

PIXEL_HECTARES = 0.09 / 0.9996**2  # UTM shrinks lengths at its central meridian.


@pytest.fixture(scope="module")
def judged(counties, tmp_path_factory):
    """The supplier's map at a threshold, against one that does find durum in Towner."""
    folder = tmp_path_factory.mktemp("judged")
    better = counties.mapped.copy()
    better[:40] = np.where(counties.truth[:40] == 3, 3, better[:40])
    base_map = write_raster(folder / "ours.tif", better, nodata=0)
    report = api.audit(**counties.inputs, base_map=base_map, threshold=0.8, out=folder / "out")
    return report, folder / "out"


def test_the_opening_gives_each_zones_verdict_and_compares_the_maps_by_name(judged):
    report, out = judged
    assert (
        report["conclusions"][0] == "No: of 5 zones, the map passes in 3, fails in 1 and is undecided in 1."
    )
    assert "It fails in Towner." in report["finding"]
    assert "It is undecided in Traill." in report["finding"]
    gain = 100 * (report["base"]["overall"] - report["overall"])
    assert f'"ours" beats "supplier" by {gain:.1f} points' in report["finding"]
    assert '"ours" is clearly better in Towner.' in report["finding"]
    assert 'where "supplier" falls furthest behind, in Towner.' in report["finding"]
    assert report["next_steps"][0] == "Accept the map where it passes and reject the map where it fails."
    default = scores_of(out, "layer_styles").query("f_table_name == 'zones' and useAsDefault")
    assert default["styleName"].tolist() == ["verdict"]


def test_the_pages_matrix_and_the_csv_hold_the_pixels_own_counts(judged, counties):
    _, out = judged
    labelled = read(counties.inputs["labels"]) > 0
    expected = metrics.confusion_matrix(counties.mapped[labelled], counties.truth[labelled])
    table = (
        (out / "report.html")
        .read_text(encoding="utf-8")
        .partition('class="matrix"')[2]
        .partition("</table>")[0]
    )
    order = [["Wheat", "Corn", "Durum"].index(name) for name in re.findall(r"<span>(\w+)", table)]
    cells = [int(text.replace(",", "") or 0) for text in re.findall(r'\)">([\d,]*)</td>', table)]
    assert cells == expected[np.ix_(order, order)].ravel().tolist()
    areas = pd.read_csv(out / "areas.csv").set_index(["label", "class"])["mapped_ha"]
    assert areas["Eddy", "Corn"] == pytest.approx(
        (counties.mapped[40:, :50] == 2).sum() * PIXEL_HECTARES, rel=1e-3
    )


def test_a_large_matrix_pools_its_smallest_classes_and_loses_no_sample(rng):
    pairs = pd.DataFrame(rng.geometric(0.15, (2000, 2)).astype(str), columns=["map_class", "reference_class"])
    long = pairs.value_counts().rename("samples").reset_index()
    matrix = Matrix.of(long.assign(share=long["samples"] / 2000))
    assert (len(matrix.names), matrix.names[0], matrix.pooled) == (13, "1", True)
    assert np.sum(matrix.samples) == 2000
    assert matrix.samples[0][1] == ((pairs["map_class"] == "1") & (pairs["reference_class"] == "2")).sum()


def test_a_probes_harm_is_in_the_maps_own_hectares(tmp_path, rng):
    truth = patchwork(200, 2, 3, rng)
    inputs = {
        "image": write_raster(tmp_path / "image.tif", imagery_of(truth, rng, noise=250)),
        "labels": write_raster(tmp_path / "labels.tif", truth, nodata=0),
        "target": write_layer(tmp_path / "drawn.gpkg", [pixel_box(20, 90, 20, 90)]),
    }
    out = tmp_path / "out"
    report = api.probe(**inputs, **QUICK, relabel="1:2", alpha=0.1, grids="2x2", neighbourhood="off", out=out)
    harm = report["probe"]["harm"]
    biased = read(out / "map.tif")[20:90, 20:90]
    honest = read(out / "base_map.tif")[20:90, 20:90]
    inside = truth[20:90, 20:90]
    assert harm["changed_hectares"] == pytest.approx((biased != honest).sum() * PIXEL_HECTARES, rel=1e-3)
    newly_wrong = (biased != inside).sum() - (honest != inside).sum()
    assert harm["wrong_hectares"] == pytest.approx(newly_wrong * PIXEL_HECTARES, rel=0.35)
    shifted = int(harm["shift"]["class"])
    assert harm["shift"]["base_hectares"] == pytest.approx(
        (honest == shifted).sum() * PIXEL_HECTARES, rel=1e-3
    )
    assert 0 < harm["loss_low"] < harm["before"] - harm["after"] < harm["loss_high"]
    assert harm["matters"]
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "The target within its scene" in page
    assert page.count("data:image/png") == 4


HARM = Harm(
    place="Eddy",
    row=0,
    before=0.8,
    after=0.7,
    loss_low=0.05,
    loss_high=0.15,
    hectares=50_000,
    changed_hectares=6000,
    wrong_hectares=4321,
    shift=None,
    moves=[],
    real=True,
    matters=True,
)
UNSEEN = ProbeVerdict(
    target="counties",
    partitions=["Eddy"],
    measure="score",
    before=0.8,
    after=0.7,
    bias=0.1,
    overall_loss=0.01,
    harm=HARM,
    passes_check=True,
    steered=None,
    target_noticed=True,
    protected=[Reaction("2x2", 0.01, 0.01, newly_flagged=0, noticed=False, detectable_gap=0.04)],
    scan_noticed=False,
    paired_scan_noticed=True,
    other_grids=0,
    other_grids_noticed=0,
    partitionings_to_add=[],
    curve=[],
    hidden=True,
    alpha=0.02,
    limited_by_budget=False,
)


@pytest.mark.parametrize(
    ("changes", "answer", "step"),
    [
        ({}, "Yes: a harm of 10.0 points in Eddy, or 4,320 ha more mapped wrongly, passes", 'Add "counties"'),
        (
            {"harm": replace(HARM, after=0.785, matters=False)},
            "Only a little: a harm of 1.5 points",
            "Before you",
        ),
        ({"harm": replace(HARM, real=False, matters=False)}, "Not shown", "Before you trust"),
        ({"passes_check": False, "scan_noticed": True}, "Not this bias: the check caught", "Keep the checks"),
        ({"harm": None}, "No answer", "Probe a larger target"),
    ],
)
def test_each_outcome_of_a_probe_gets_its_own_answer(changes, answer, step):
    verdict = replace(UNSEEN, **changes)
    sentences = probe_wording.conclusions(verdict, "accuracy")
    assert sentences[0].startswith(answer)
    assert probe_wording.next_steps(verdict)[0].startswith(step)
    # Only a success, or no measurement at all, goes without a warning of what else could pass.
    assert ("can miss a gap under 4.0 points" in " ".join(sentences)) == (
        verdict.harm is not None and bool(changes)
    )
