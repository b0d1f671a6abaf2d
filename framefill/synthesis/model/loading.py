"""From what the user named to a network that is ready to run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from framefill.errors import FramefillError
from framefill.settings.models import MODELS

if TYPE_CHECKING:
    from framefill.synthesis.model.runner import Runner

REPOSITORY = "Comfy-Org/frame_interpolation"

_log = logging.getLogger(__name__)
_loading = Lock()


def load_model(model: str | Path, device: str) -> "Runner":
    """The latest is kept, for the next video or preview, until its file changes."""
    with _loading:
        status = (weights := weights_file(model)).stat()
        return _runner(weights, device, status.st_size, status.st_mtime_ns)


def weights_file(model: str | Path) -> Path:
    """A name is looked up in Hugging Face's cache. Only if it is not there is a connection opened."""
    if isinstance(model, Path):
        return model
    with _needing_extra():
        import huggingface_hub as hub
    name = f"frame_interpolation/{MODELS[model]}"
    if isinstance(cached := hub.try_to_load_from_cache(REPOSITORY, name), str):
        return Path(cached)
    try:
        megabytes = (hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, name)).size or 0) / 1e6
        _log.warning("Fetching %s, once, from %s on Hugging Face: %.0f MB, MIT licence.", model, REPOSITORY, megabytes)
        return Path(hub.hf_hub_download(REPOSITORY, name))
    except Exception as error:  # The hub passes on those of its HTTP library, which changes between releases.
        cause = str(error).strip().partition("\n")[0]
        raise FramefillError(f"--model {model}: cannot fetch {name} from {REPOSITORY}: {cause}") from error


@lru_cache(maxsize=1)
def _runner(weights: Path, device: str, *stamp: int) -> "Runner":
    with _needing_extra():
        from framefill.synthesis.model.runner import Runner
    return Runner(weights, device)


@contextmanager
def _needing_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise FramefillError(
            f"--model needs {error.name}: install framefill with its extra, framefill[model]"
        ) from error
