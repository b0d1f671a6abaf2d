import doctest
import json
import re
import shutil
from importlib import import_module
from pathlib import Path

import click
import pytest

import framefill
from framefill.cli import SUBCOMMANDS

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "reference.md"


def section(heading):
    return re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", REFERENCE.read_text(encoding="utf-8"), re.M | re.S)[1]


@pytest.mark.parametrize("name", ["fill", *SUBCOMMANDS])
def test_the_reference_has_every_option(name):
    text = section("All commands") + section("`framefill`" if name == "fill" else f"`framefill {name}`")
    options = [p.opts for p in import_module(f"framefill.cli.{name}").command.params if isinstance(p, click.Option)]
    assert [names for names in options if set(names).isdisjoint(re.findall(r"-[\w-]+", text))] == []


def test_the_reference_has_every_public_name():
    assert set(framefill.__all__) - set(re.findall(r"`(\w+)", section("Python"))) == set()


@pytest.mark.parametrize("page", ["reference.md", "arrays.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(ROOT / "docs" / page), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


PAGES = sorted(page for folder in (".", "docs", "benchmarks") for page in (ROOT / folder).glob("*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_foreman_notebook_holds_no_frames():
    cells = json.loads((ROOT / "notebooks" / "foreman.ipynb").read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") for cell in cells), "Foreman may not be redistributed: clear the outputs"
