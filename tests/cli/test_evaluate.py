import json
from pathlib import Path

import pytest
from clips import moving_luma, write_y4m

from framefill.cli import run


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_y4m("clip.y4m", moving_luma(11))


def test_the_table_and_the_json_agree(capsys):
    arguments = ["evaluate", "clip.y4m", "--method", "blend", "--method", "motion", "--quality", "fast"]
    assert run(arguments) == 0
    rows = [line.rsplit(maxsplit=5) for line in capsys.readouterr().out.splitlines()[3:6]]
    assert run([*arguments, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert [row[0] for row in rows] == ["blend", "motion fast", "minterpolate"]
    for row, result in zip(rows, record["results"], strict=True):
        figures = [result[name] for name in ("psnr", "worst_psnr", "ssim", "worst_debris")]
        assert [float(cell) for cell in row[1:5]] == pytest.approx(figures, abs=0.006)
        assert len(result["frame_psnr"]) == len(record["frame_seconds"]) == 2


def test_an_existing_page_is_replaced_only_on_request(capsys):
    page, arguments = Path("page.html"), ["evaluate", "clip.y4m", "--method", "blend", "--html", "page.html"]
    page.write_text("mine")
    assert (run(arguments), page.read_text()) == (1, "mine")
    assert "already exists" in capsys.readouterr().err
    assert run([*arguments, "-y"]) == 0
    assert "<h1>clip.y4m</h1>" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([""], "is empty"),
        (["missing.mp4"], "missing.mp4"),
        (["clip.y4m", "--end", "0.2"], "at least 9 frames"),
        (["clip.y4m", "--factor", "3"], "at least 13 frames"),
        (["clip.y4m", "--factor", "1"], "--factor"),
        (["clip.y4m", "--lqr", "k_linear=2"], "needs --method lqr"),
        (["clip.y4m", "--against", "missing.mp4"], "missing.mp4"),
        (["clip.y4m", "clip.y4m", "--against", "clip.y4m"], "one result called clip"),
        (["clip.y4m", "--start", "9"], "--start"),
        (["clip.y4m", "--html", "clip.y4m", "-y"], "--html"),
        (["clip.y4m", "--html", "nowhere/page.html"], "nowhere"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(capsys, tmp_path, arguments, named):
    assert run(["evaluate", *arguments]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert [path.name for path in tmp_path.iterdir()] == ["clip.y4m"]
