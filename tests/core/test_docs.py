import re
import shlex
from pathlib import Path

from fairspace.cli import main
from tools import reference

ROOT = Path(__file__).parents[2]


def test_the_tutorials_commands_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8").replace("\\\n", " ")
    commands = re.findall(r"^fairspace (.+)$", text, re.MULTILINE)
    assert len(commands) >= 7
    for command in commands:
        assert main(shlex.split(command)) == 0, command
    assert "District D scores" in capsys.readouterr().out


def test_the_page_of_options_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.render()


def test_links_and_named_files_exist():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        text = page.read_text(encoding="utf-8")
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
            assert (page.parent / target).exists(), (page, target)
        for path in re.findall(
            r"`([a-z]+/[\w/]+\.py)`",
            text,
        ):
            assert (ROOT / "fairspace" / path).exists() or (ROOT / path).exists(), (page, path)
