"""A tiny run of the training, and the package's warp against the one that it learns through."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from click.testing import CliRunner
from clips import make_clip, moving_luma

torch = pytest.importorskip("torch")

from framefill.frame import Frame, Layout  # noqa: E402
from framefill.motion.estimation import estimate_flow, prepare  # noqa: E402
from framefill.motion.presets import PRESETS  # noqa: E402
from framefill.synthesis.interval import Interval  # noqa: E402
from framefill.synthesis.motion import MotionCurve  # noqa: E402
from framefill.synthesis.refiner import runtime  # noqa: E402
from training import loop, warp  # noqa: E402
from training.__main__ import main  # noqa: E402
from training.batches import Batch  # noqa: E402
from training.drafts import draw_draft  # noqa: E402
from training.export import export  # noqa: E402
from training.network import Refiner  # noqa: E402
from training.scoring import refine  # noqa: E402
from training.views import sample_of, whole_window  # noqa: E402


def test_a_run_that_is_stopped_ends_as_an_unbroken_one_does(tmp_path, monkeypatch):
    (clips := tmp_path / "clips").mkdir()
    for name in "ab":
        make_clip(clips / f"{name}.mp4", frames=20, size=(320, 240))

    def run(work):
        return CliRunner().invoke(main, [str(clips), str(tmp_path / work), "--examples=4", "--steps=4", "--batch=2"])

    monkeypatch.setattr(loop, "SAVE_EVERY", 2)
    assert run("whole").exit_code == 0
    with monkeypatch.context() as stopping:
        stopping.setattr(loop, "_rate", lambda recipe, step, rate=loop._rate: rate(recipe, step) / (step < 3))
        assert run("parts").exit_code != 0
    assert run("parts").exit_code == 0
    assert (tmp_path / "parts/refiner.onnx").read_bytes() == (tmp_path / "whole/refiner.onnx").read_bytes()
    assert torch.load(tmp_path / "whole/checkpoint.pt")[1][0]["head.weight"].abs().max() > 0


def test_the_package_paints_what_training_does(tmp_path, monkeypatch):
    torch.manual_seed(0)
    network = Refiner().eval()
    torch.nn.init.normal_(network.head.weight, std=0.3)
    export(network, tmp_path / "random.onnx")
    monkeypatch.setattr(runtime, "WEIGHTS", tmp_path / "random.onnx")
    lumas = moving_luma(4, 72, 104, step=3)
    frames = tuple(
        prepare(Frame((luma,), Layout("grey"), Fraction(n), Fraction(1)), PRESETS["best"])
        for n, luma in enumerate(lumas)
    )
    curve = MotionCurve(Interval(frames, tuple(estimate_flow(*pair) for pair in pairwise(frames)), 1))
    warped, draft = curve.picture(curve.phase_at(Fraction(5, 4)))[0].astype(int), draw_draft(list(lumas), 0.25)
    assert np.abs(warped - refine(network, draft)).mean() < 0.2 * np.abs(warped - draft.picture).mean()


def test_paths_whose_ends_agree_keep_their_speed():
    torch.manual_seed(0)
    network = Refiner().eval()
    torch.nn.init.normal_(network.head.weight, std=0.3)
    draft = draw_draft(list(moving_luma(4, 64, 64, step=2)), 0.5)
    pictures, motions, conditioning, *_ = Batch.of([sample_of(draft, whole_window(draft))])

    def change_of_speed(mismatch):
        pictures[:, 2] = pictures[:, 1] + mismatch
        offsets = network(pictures, motions, conditioning)[0] - motions[:, 0, :8].repeat(1, 2, 1, 1)
        return (offsets[:, 4:6] - offsets[:, 2:4]).abs().mean()

    assert change_of_speed(0) < 1e-4 < 0.05 < change_of_speed(20)


def test_a_gpu_reads_the_ends_as_a_cpu_does():
    rng = np.random.default_rng(0)
    frames, corners = torch.from_numpy(moving_luma(4, 96, 96))[None], torch.tensor([[8, 16]])
    offsets = torch.tensor(rng.uniform(-5, 5, (1, 8, 2, 4, 4)), dtype=torch.float32)
    gathered, sampled = (read(frames, corners, offsets, 2) for read in (warp.read_by_gathering, warp.read_by_kernel))
    assert (gathered - sampled).abs().max() < 0.5
