from framefill.jobs.source import write_frames as write_frames
