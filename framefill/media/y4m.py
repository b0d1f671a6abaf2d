from framefill.media.reading.y4m import MARKER as MARKER
