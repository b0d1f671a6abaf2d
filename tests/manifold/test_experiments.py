import click
import numpy as np
import pytest
from click.testing import CliRunner

from experiments import datasets, flats, lqr
from experiments.__main__ import main
from experiments.report import Report
from framefill import LQR


def test_the_swiss_roll_reproduces():
    ours, linear = np.mean([lqr.errors(datasets.swiss_roll(seed), lqr.ON_ROLL) for seed in range(20)], axis=(0, 2))
    assert ours <= 0.013
    assert linear == pytest.approx(0.103, rel=0.2)


def test_the_arm_is_sized_by_the_linear_error_of_the_thesis(monkeypatch):
    monkeypatch.setattr(datasets, "PICTURE_SIDE", 50)  # It holds so short an arm, and is quicker to draw.
    ours, linear = lqr.errors(lqr.arm_like_the_thesis(draws=1)(0), lqr.ON_ROBOTS).mean(axis=1)
    assert linear == pytest.approx(9.63, rel=0.02)
    assert ours < linear


@pytest.mark.parametrize(("name", "n_flats"), [("D1", 8), ("D3", 7), ("D5", 9)])
def test_mlbf_reproduces_and_the_defaults_do_better(name, n_flats):
    (published, _), _ = flats.PUBLISHED[name, n_flats]
    assert flats.mean_and_max(flats.fits(flats.THESIS, name, n_flats, 10))[0] == pytest.approx(published, rel=0.1)
    assert flats.mean_and_max(flats.fits(flats.DEFAULTS, name, n_flats, 2))[0] < published


def test_a_broken_bound_fails_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(lqr, "ON_ROLL", LQR(n_normal=0))
    report = Report(tmp_path)
    lqr.point_sets(report, 1)
    with pytest.raises(click.ClickException, match=r"^broken: swiss roll: LQR at most 0.013$"):
        report.conclude()


@pytest.mark.parametrize("option", ["--teapots", "--foreman"])
@pytest.mark.parametrize("content", [b"", b"other data " * 50])
def test_a_wrong_data_file_is_named(tmp_path, option, content):
    path = tmp_path / "wrong"
    path.write_bytes(content)
    result = CliRunner().invoke(main, [option, str(path), "--out", str(tmp_path)])
    assert result.exit_code == 1
    assert f"{path} is not the" in result.output
