import re
from pathlib import Path

import pytest
from typer.main import get_command

import accord
from accord.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text()


def test_every_verb_is_in_the_reference():
    assert [verb for verb in get_command(app).commands if f"`accord {verb}" not in REFERENCE] == []


def test_every_public_name_is_in_the_reference():
    methods = [name for name in dir(accord.Store) if not name.startswith("_")]
    assert [name for name in [*accord.__all__, *methods] if not re.search(rf"`\W?{name}\b", REFERENCE)] == []
    assert all(hasattr(accord, name) for name in accord.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_the_readmes_example_prints_what_it_says(tmp_path, monkeypatch, capsys):
    program = re.search(r"```python\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    exec(program, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", program, re.MULTILINE)
