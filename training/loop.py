"""The training loop, and the checkpoint that lets it go on after a stop."""

import logging
import time
from pathlib import Path
from typing import Any, NamedTuple, cast

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from training.batches import Batches
from training.corpus import Corpus
from training.losses import loss_of
from training.network import Refiner
from training.optimiser import make_optimisers
from training.scoring import validate
from training.warp import paint

WARM_UP = 100  # steps
COOL_DOWN = 0.5  # the fraction of the steps over which the rate falls to nothing
SAVE_EVERY, VALIDATE_EVERY = 500, 4000

_log = logging.getLogger(__name__)


class Recipe(NamedTuple):
    steps: int
    batch: int
    rate: float
    seed: int


def train(network: Refiner, corpus: Corpus, recipe: Recipe, checkpoint: Path) -> Refiner:
    """Go on from the checkpoint if there is one. Returns a running average of the network's weights."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / min(1 + recipe.steps / 20, 500))).eval()
    averaged = cast(Refiner, average.module)
    optimisers, done = make_optimisers(network), 0
    parts: Any = network, average, *optimisers
    if checkpoint.exists():
        done, states = torch.load(checkpoint, map_location=device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    _report(averaged, corpus)
    batches = Batches(corpus.training, recipe.batch, recipe.seed)
    for step in range(done + 1, recipe.steps + 1):
        batch = batches.at(step).to(device)
        network.zero_grad()
        picture = paint(batch, *network(*batch.view))
        loss_of(picture, batch.truth, draft=batch.stills[:, :1]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5, error_if_nonfinite=True)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _rate(recipe, step)
            optimiser.step()
        average.update_parameters(network)
        if step % SAVE_EVERY == 0 or step == recipe.steps:
            torch.save((step, [part.state_dict() for part in parts]), unfinished := checkpoint.with_suffix(".part"))
            unfinished.replace(checkpoint)
            _log.info("step %d of %d, after %.0f s of CPU", step, recipe.steps, time.process_time())
        if step % VALIDATE_EVERY == 0 or step == recipe.steps:
            _report(averaged, corpus)
    return averaged


def _report(network: Refiner, corpus: Corpus) -> None:
    for kind, scores in validate(network, corpus.validation).items():
        _log.info("%s: %s", kind, scores)


def _rate(recipe: Recipe, step: int) -> float:
    return recipe.rate * min(step / WARM_UP, 1, (recipe.steps + 1 - step) / (COOL_DOWN * recipe.steps))
