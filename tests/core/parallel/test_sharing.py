import itertools
import os
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from fairspace.parallel import sharing

ROOT = Path(__file__).parents[3]


def test_spins_are_shortened_before_torch_loads_unless_the_user_has_chosen(monkeypatch):
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    for environment, expected in (
        ({}, sharing.SHORT_SPINS),
        ({"KMP_BLOCKTIME": "50"}, {"KMP_BLOCKTIME": "50"}),
        ({"OMP_WAIT_POLICY": "active"}, {"OMP_WAIT_POLICY": "active"}),
    ):
        monkeypatch.setattr(os, "environ", environment)
        assert not sharing.shorten_spins.__wrapped__()
        assert environment == expected


def test_a_script_that_imports_torch_first_can_publish_and_still_gets_short_spins(tmp_path):
    script = (
        "import sys, torch\n"
        "from fairspace import api\n"
        "from fairspace.parallel import sharing\n"
        "api.run('sampledata', out=sys.argv[1])\n"
        "print(sharing.shorten_spins() and sharing.torchs_runtime() is not None)"
    )
    if not pytest.importorskip("torch").backends.openmp.is_available():
        pytest.skip("this torch has no OpenMP")
    environment = {name: value for name, value in os.environ.items() if name not in sharing.SHORT_SPINS}
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path], cwd=ROOT, env=environment, capture_output=True
    )
    assert done.stdout.split() == [b"True"], done.stderr
    assert (tmp_path / "synthetic_zones.gpkg").is_file()


@pytest.mark.parametrize(("cores_taken", "teams_parked"), [(0.1, 0), (1, 1)])
def test_gnus_runtime_is_throttled_only_beside_other_work(monkeypatch, cores_taken, teams_parked):
    looks = itertools.count()
    monkeypatch.setattr(sharing, "SECONDS_BETWEEN_LOOKS", 0.001)
    monkeypatch.setattr(sharing, "seconds_used_by_others", lambda: next(looks) * 0.001 * cores_taken)
    runtime = Mock(omp_get_thread_num=0, omp_get_num_procs=lambda: 2)
    with sharing._throttled(runtime):
        time.sleep(0.5)
    assert runtime.GOMP_parallel.call_count == teams_parked


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs it")
def test_another_process_counts_as_other_work():
    before = sharing.seconds_used_by_others()
    subprocess.run([sys.executable, "-c", "import time\nwhile time.process_time() < 0.5: pass"], check=True)
    assert sharing.seconds_used_by_others() - before > 0.3
