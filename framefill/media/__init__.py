"""Reading and writing video files. No other package knows FFmpeg.

PyAV and the FFmpeg program are loaded only when a file needs them: a .y4m job starts without either.
"""

from framefill.media.codecs import Encoding
from framefill.media.reading.opening import open_source
from framefill.media.reading.source import Source
from framefill.media.writing.output import Output, Writer
from framefill.media.writing.output_plan import Request, plan_output

__all__ = ["Encoding", "Output", "Request", "Source", "Writer", "open_source", "plan_output"]
