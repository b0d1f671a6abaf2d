import pytest
from clips import moving_luma, write_y4m

import framefill
from framefill.playback.films import Films


def films_of(*inputs):
    return Films([*map(str, inputs)], framefill.Settings.parse(container="mkv", fps=60), 1)


@pytest.fixture
def episodes(tmp_path):
    (tmp_path / "show").mkdir()
    return [write_y4m(tmp_path / "show" / name, moving_luma(2, 16, 16)) for name in ("é 9.y4m", "é 10 #%41.y4m")]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.m3u", "show/é 9.y4m\nshow/é 10 #%41.y4m", "utf-8"),
        ("a.M3U8", "#EXTM3U\r\n#EXTINF:1,é\r\nshow\\é 9.y4m \r\n\r\n.\\show\\é 10 #%41.y4m\r\n", "utf-8-sig"),
        ("a.m3u", "{path}\n{url}\n", "utf-16"),
        ("a.pls", "[playlist]\nFile1={path}\nTitle1=One\nFile2={url}\nNumberOfEntries=2\n", "utf-8"),
        ("a.m3u", "show\n", "ascii"),
    ],
)
def test_a_playlist_is_read_as_players_save_it(episodes, tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.format(path=episodes[0], url=episodes[1].as_uri()).encode(encoding))
    films = films_of(tmp_path / name)
    assert (films.names, films.warnings, films.opened) == ([*map(str, episodes)], [], [])


def test_an_entry_that_is_no_local_file_is_named_and_passed_over(episodes, tmp_path):
    (playlist := tmp_path / "a.m3u").write_text("http://127.0.0.1:1/a.mkv\nshow\ngone.mkv\n")
    films = films_of(playlist)
    assert films.names == [*map(str, episodes)]
    assert [warning.removeprefix(f"{playlist}, ")[:6] for warning in films.warnings] == ["line 1", "line 3"]
    for text, cause in ("gone.mkv", "line 1: 'gone.mkv' is no file"), ("#EXTM3U", "names no files"):
        playlist.write_text(text)
        with pytest.raises(framefill.FramefillError, match=cause):
            films_of(playlist)


def test_a_broken_episode_does_not_end_the_season(episodes):
    episodes[0].write_bytes(b"")
    films = films_of(episodes[0].parent)
    assert [bool(films.open(name)) for name in films.names] == [False, True]
    assert films.warnings == [f"not smoothed: {episodes[0]}: the file is empty"]
