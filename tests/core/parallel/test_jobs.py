import threading
import time

import pytest

from fairspace.parallel import jobs
from fairspace.progress import Progress


@pytest.fixture(autouse=True)
def _two_threads(monkeypatch):
    monkeypatch.setattr(jobs, "THREADS", 2)
    monkeypatch.setattr(jobs, "SECONDS_BETWEEN_REPORTS", 0.01)


def endless(ran_out):
    def job(progress):
        for step in range(2000):
            progress.reach(step / 2000)
            time.sleep(0.005)
        ran_out.set()

    return job


def test_jobs_run_at_once_and_keep_their_order():
    meeting = threading.Barrier(2, timeout=10)
    work = [lambda _, name=name: (meeting.wait(), name)[1] for name in "abcd"]
    assert jobs.side_by_side(work, Progress()) == list("abcd")


def test_one_jobs_failure_stops_the_others():
    ran_out = threading.Event()
    with pytest.raises(ZeroDivisionError):
        jobs.side_by_side([endless(ran_out), lambda _: 1 / 0, endless(ran_out)], Progress())
    assert not ran_out.is_set()


def test_cancelling_stops_every_job():
    def cancel(event):
        raise KeyboardInterrupt

    ran_out = threading.Event()
    with pytest.raises(KeyboardInterrupt):
        jobs.side_by_side([endless(ran_out)] * 3, Progress(cancel))
    assert not ran_out.is_set()
