import pytest

from framefill import FramefillError
from framefill.analysis.cut_list import LARGEST_BYTES, read_cut_list

JSON = '[{"start_frame": 0}, {"start_frame": 52, "cut": true}, {"start_frame": 80, "cut": false}, {"start_frame": 122}]'
CSV = """\
Timecode List:,00:00:02.167,00:00:05.083
Scene Number,Start Frame,Start Timecode,Start Time (seconds),End Frame
1,1,00:00:00.000,0.000,52
2,53,00:00:02.167,2.167,122
3,123,00:00:05.083,5.083,158
"""


def read(folder, content):
    (folder / "cuts").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_cut_list(folder / "cuts")


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(JSON, id="ours"),
        pytest.param(JSON.encode("utf-16"), id="redirected by PowerShell"),
        pytest.param("[122, 52, 52]", id="bare numbers"),
        pytest.param(f"# by hand\n{JSON}\n// the end", id="one line under a comment"),
        pytest.param("Reel 2\n\n[\n52,\n# 80,\n122\n]", id="a title, and a cut commented out"),
        pytest.param(f"[Episode 1]\n{CSV}# checked\n", id="a title in brackets"),
        pytest.param("```json\n[\n52,\n122,\n]\n```", id="pasted, with its last line deleted"),
        pytest.param(CSV, id="PySceneDetect"),
        pytest.param(CSV.split("\n", 1)[1].encode("utf-8-sig"), id="without timecodes, saved by Excel"),
        pytest.param(CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;;;\r\n", id="German Excel"),
        pytest.param(CSV.replace(",", "\t").encode("utf-16"), id="Unicode text"),
        pytest.param('"Start Frame", "Note"\n"1", ""\n"53.0", "café, day"\n"123"'.encode("cp1252"), id="quoted"),
        pytest.param(CSV.replace("Scene Number", '"Scene, take, or reel"'), id="commas in a heading"),
        pytest.param("Scene Number,Start Frame\n1,0\n2,52\n3,122\n", id="PySceneDetect 0.5"),
    ],
)
def test_every_form_gives_the_same_cuts(tmp_path, content):
    assert read(tmp_path, content).frames == [52, 122]


@pytest.mark.parametrize("content", ["[]", "Scene Number,Start Frame\n"])
def test_a_list_may_say_that_there_are_no_cuts(tmp_path, content):
    assert read(tmp_path, content).frames == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "neither JSON"),
        ("Frame Number,Timecode,content_val\n1,00:00:00.000,0\n", "Start Frame"),
        (CSV.replace(",53,", ",1.053,"), r"line 4: .* not '1.053'"),
        (CSV + "4\n", "line 6"),
        ("[52,\n60 70]", "line 2 is not valid JSON"),
        ('{"cuts": [52]}', "must be a list"),
        ('[{"start": 52}]', "entry 1 has no start_frame"),
        ('[{"start_frame": 52, "cut": "no"}]', "true or false"),
        (f"cuts = {JSON}", "neither JSON"),
        ("[52, 2.5]", "entry 2"),
        ("[-1]", "whole number"),
        pytest.param(bytes(LARGEST_BYTES + 1), "at most", id="a video"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(FramefillError, match=cause):
        read(tmp_path, content)
