from framefill.media.reading.opening import is_matroska as is_matroska
