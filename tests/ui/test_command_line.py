"""The command line that the page shows is the job that it runs."""

import json
import os
import subprocess
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from framefill import Settings
from framefill.cli.fill import command
from framefill.ui import command_line, options

TYPED = {
    **{"start": "1:30", "end": "4000f", "factor": "2.5", "fps": "59.94", "slow": "4", "ramp": "1=1,2=8"},
    **{"repair": True, "quality": "best", "size": "small", "input_fps": "12", "pitch": "tape", "shutter": "180"},
    **{"loop": True, "replace": "3,5-6", "method": "lqr", "grain": False, "skip_stages": ["grain", "static"]},
    **{"scenes": "none", "cuts": "-a b.csv", "compare": True, "bitrate": "8M", "lossless": True, "crf": "0"},
    **{"codec": "--help", "encoder_options": ["-b:v=1M", "g=5"], "audio": False},
    **{"container": "mp4", "fallback": "0", "keep_holds": True, "lqr": "k_tangent=6"},
    **{"remap": "0=2,2=0", "force_fallback": "3-5", "retouched": "frames"},
    **{"model": " rife-4.26", "model_everywhere": True, "device": "cuda:1"},
}
NEEDS = {"lqr": "method", "model_everywhere": "model", "device": "model"}
SETTINGS = {field.name for field in fields(Settings)}


def test_the_page_is_offered_every_setting_with_its_default():
    offered = json.loads(json.dumps(options.catalogue()))
    assert set(offered) == SETTINGS
    assert options.chosen_in({name: option["default"] for name, option in offered.items()}, Path()) == {}
    assert all(option["default"] in option["choices"] for option in offered.values() if option["choices"])


@pytest.mark.parametrize("name", options.OPTIONS)
def test_the_command_reads_the_line_as_the_settings_of_the_job(name):
    chosen = options.chosen_in({each: TYPED[each] for each in (name, NEEDS.get(name, name))}, Path())
    parsed = command.make_context("framefill", ["in.mp4", *command_line.arguments_for(chosen)]).params
    meant = Settings.parse(**{name: value for name, value in parsed.items() if name in SETTINGS})
    assert options.settings_of(chosen) == meant != Settings()


@pytest.mark.skipif(os.name == "nt", reason="needs bash")
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text("a '\"$`\\!*;\n\té\udce9\u202e", min_size=1), min_size=5))
def test_a_shell_reads_the_command_as_it_was_meant(words):
    script = "framefill() { printf '%s\\0' \"$@\"; }; " + command_line.as_text(words)
    printed = subprocess.run(["bash"], input=script.encode(), capture_output=True, check=True).stdout
    assert printed.split(b"\0")[:-1] == [os.fsencode(word) for word in words]


def test_powershell_gets_its_own_quotes():
    text = command_line.as_text([r"C:\a\b.mp4", "--ramp", "1=1,2=8", "-o", "it's \u2019$x"], powershell=True)
    assert text == "framefill C:\\a\\b.mp4 --ramp '1=1,2=8' -o 'it''s \u2019\u2019$x'"
