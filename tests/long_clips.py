"""Clips that are long in seconds and small in pixels, and the comparison of jobs on them."""

from clips import decoded, ffmpeg, make_clip

import framefill
from framefill.jobs.job import plan_job
from framefill.jobs.run import run_whole

SECONDS = 40
# At 4 fps: stray drops, a stall across the first join, and a frame that outlasts the third chunk.
UNEVEN = ["-vf", "select='not(eq(mod(n,7),3)+between(n,38,41)+between(n,75,125))'", "-fps_mode", "passthrough"]
OPEN_GOPS = ["-x264-params", "open-gop=1:keyint=14:min-keyint=14:scenecut=0:bframes=3:b-adapt=0"]


def long_clip(path, *options, rate=1):
    return make_clip(path, *options, *OPEN_GOPS, frames=rate * SECONDS, rate=rate, sound=True)


def content(path):
    """The time and pixels of every frame, and a digest of the sound's packets."""
    frames = [(frame.pts * frame.time_base, frame.to_ndarray().tobytes()) for frame in decoded(path)]
    return frames, ffmpeg("-i", path, "-map", "0:a", "-c", "copy", "-f", "md5", "-")


def unbroken(source, **options):
    """The content that a lossless job gives in one piece."""
    settings = framefill.Settings.parse(lossless=True, **options)
    job = plan_job(source, source.with_name(f"unbroken{source.suffix}"), settings, overwrite=True)
    run_whole(job, 2, framefill.Observer())
    return content(job.output.path)


class Listener(framefill.Observer):
    """Remembers what it hears, and calls `action` once `after` frames are made."""

    def __init__(self, after=None, action=None):
        self.messages, self.done_before, self.made = [], 0, 0
        self.after, self.action = after, action

    def begin(self, total, done=0):
        self.done_before = done

    def advance(self, frames):
        self.made += frames
        if self.after is not None and self.made >= self.after:
            self.after = None
            self.action()

    def tell(self, message):
        self.messages.append(message)
