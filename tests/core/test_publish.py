import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from scenes import contents

from fairspace.errors import InputError, OutputError
from fairspace.publish import refuse_overwriting, staged


def fill(folder, text, *names):
    for name in names:
        (folder / name).write_text(text)


def test_stale_companions_go_with_the_files_they_describe(tmp_path):
    fill(tmp_path, "old", "a.gpkg", "a.gpkg-wal", "b.tif", "b.tif.aux.xml", "notes.txt")
    with staged(tmp_path, obsolete=["b.tif"]) as folder:
        fill(folder, "new", "a.gpkg")
    assert contents(tmp_path) == {"a.gpkg": b"new", "notes.txt": b"old"}


@pytest.mark.parametrize("failing_move", range(4))
def test_a_file_held_open_rolls_every_move_back(tmp_path, monkeypatch, failing_move):
    fill(tmp_path, "old", "a", "b")
    replace, moves = Path.replace, iter(range(99))

    def locked(path, target):
        if next(moves) == failing_move:
            raise PermissionError(13, "The file is in use")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(OutputError, match="in use"), staged(tmp_path) as folder:
        fill(folder, "new", "a", "b")
    assert contents(tmp_path) == {"a": b"old", "b": b"old"}


def test_a_folder_that_cannot_be_made_is_refused_before_the_work(tmp_path):
    fill(tmp_path, "", "file")
    with pytest.raises(OutputError, match="Cannot write to"), staged(tmp_path / "file" / "out"):
        pytest.fail("the work began")


def test_an_output_may_not_be_an_input(tmp_path):
    with pytest.raises(InputError, match="is an input"):
        refuse_overwriting([f"{tmp_path}/x/../a.gpkg|layername=b"], [tmp_path / "a.gpkg"])


def test_two_runs_at_once_leave_one_runs_files(tmp_path):
    names = [str(number) for number in range(40)]

    def run(text):
        with staged(tmp_path) as folder:
            fill(folder, text, *names)

    with ThreadPoolExecutor(4) as pool:
        for _ in range(5):
            list(pool.map(run, "abcd"))
            assert len(set(contents(tmp_path).values())) == 1


def test_what_a_killed_run_left_is_removed_by_the_next(tmp_path):
    script = f"import os, pathlib, fairspace.publish as p\nwith p.staged(pathlib.Path({str(tmp_path)!r})): os._exit(9)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2]).returncode == 9
    assert list(tmp_path.iterdir())
    with staged(tmp_path):
        pass
    assert not list(tmp_path.iterdir())
