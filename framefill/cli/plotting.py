"""Keep Matplotlib's own files out of the user's home."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory


@contextmanager
def temporary_font_cache() -> Iterator[None]:
    """Matplotlib stores a list of fonts when it is imported. Our plots use only its own, which are quickly listed."""
    with TemporaryDirectory(prefix="framefill-") as folder:
        wanted = {"MPLCONFIGDIR": folder, "MPL_IGNORE_SYSTEM_FONTS": "1"}
        added = {name: value for name, value in wanted.items() if name not in os.environ}
        os.environ.update(added)
        try:
            yield
        finally:
            for name in added:
                del os.environ[name]
