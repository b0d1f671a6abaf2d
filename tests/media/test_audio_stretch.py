"""Audio at another speed: an impact stays one impact on its frame, and the pitch is kept or follows as on tape."""

from fractions import Fraction

import numpy as np
import pytest
from clips import ffmpeg

from framefill.media.writing.audio_stretch import at_own_pitch, like_tape
from framefill.media.writing.impacts import find_impacts
from framefill.settings import Settings
from framefill.timing.time_map import TimeMap

RATE = 16000
TIMES = np.arange(RATE) / RATE
RAMP = "0=1,0.2=8,0.6=8,0.9=0.5"


def clicks(times, seed=0):
    noise = np.random.default_rng(seed)
    decays = sum((at <= TIMES) * np.exp(-abs(TIMES - at) / 0.002) for at in times)
    return (noise.choice([-0.7, 0.7], RATE) * decays + noise.normal(0, 0.003, RATE)).astype(np.float32)


def tone(pitch):
    return (np.sin(2 * np.pi * pitch * TIMES) / 2).astype(np.float32)


def stretched(stretch, samples, time_map):
    return np.concatenate([*stretch(samples[:, None], RATE, time_map)])[:, 0]


def bursts(samples, gap=0.004):
    loud = np.flatnonzero(abs(samples) > abs(samples).max() / 3)
    return list(loud[np.diff(loud, prepend=-RATE) > gap * RATE] / RATE)


def pitch_of(samples):
    return abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


def time_map_of(**options):
    return Settings.parse(**options).time_map(Fraction)


@pytest.mark.parametrize("options", [{"slow": 1.5}, {"slow": 8}, {"slow": 30}, {"ramp": RAMP}], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_each_click_is_heard_once_and_on_time(options, seed):
    places = np.cumsum(np.random.default_rng(seed).integers(0.045 * RATE, 0.15 * RATE, 5)).tolist()
    time_map = time_map_of(**options)
    result = stretched(at_own_pitch, clicks(np.divide(places, RATE), seed), time_map)
    assert len(result) == round(time_map.output_time(Fraction(1)) * RATE)
    assert bursts(result) == pytest.approx([time_map.output_time(Fraction(at, RATE)) for at in places], abs=0.003)


def test_impacts_are_found_under_hum_and_hiss_but_not_in_a_voice():
    hiss, since = np.random.default_rng(0).normal(0, 0.01, RATE), np.maximum(TIMES - 0.5, 0)
    thud = np.sin(2 * np.pi * 90 * since) * np.exp(-since / 0.04)
    voice = np.exp(-(TIMES % (1 / 70)) / 0.002) * tone(700)
    found = [
        [round(at / RATE, 2) for at in find_impacts(samples.astype(np.float32)[:, None], RATE) if at > 100]
        for samples in (tone(50) + clicks([0.5]) / 3, hiss + thud, voice)
    ]
    assert found == [[0.5], [0.5], []]


def test_a_tone_stays_steady_around_a_click():
    result = stretched(at_own_pitch, tone(440) + clicks([0.5]), TimeMap.steady(Fraction(8)))
    levels = np.sqrt((result.reshape(-1, 400) ** 2).mean(1))[:-10]
    assert pitch_of(result) == pytest.approx(440, abs=3) and levels.min() > 0.3


def test_channels_in_opposite_phase_keep_their_pitch():
    stereo = tone(220)[:, None] * np.float32([1, -1])
    result = np.concatenate([*at_own_pitch(stereo, RATE, TimeMap.steady(Fraction(2)))])
    assert pitch_of(result[:, 0]) == pytest.approx(220, abs=1)


def test_tape_follows_a_ramp():
    time_map = time_map_of(ramp=RAMP)
    result = stretched(like_tape, tone(800), time_map)
    places = np.arange(RATE, 4 * RATE, 997)
    wanted = [np.sin(2 * np.pi * 800 * float(time_map.source_time(Fraction(int(at), RATE)))) / 2 for at in places]
    assert result[places] == pytest.approx(wanted, abs=0.01)
    assert abs(stretched(like_tape, tone(7000), TimeMap.steady(Fraction(1, 2)))[100:-100]).max() < 0.01


def with_audio(path, samples, codec):
    samples.tofile(raw := path.with_suffix(".raw"))
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:r=10:d=1", "-f", "f32le", "-ar", RATE, "-i", raw, "-c:a", codec, path)
    return path


def heard(path):
    return np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-"), np.float32)


@pytest.mark.parametrize("codec", ["aac", "alac"])
def test_a_click_in_a_file_stays_on_its_frame(tmp_path, fill, codec):
    result = fill(with_audio(tmp_path / "in.mp4", clicks([0.5]), codec), "out.mp4", slow=8).output
    assert bursts(heard(result)) == pytest.approx([4], abs=0.01)


@pytest.mark.parametrize("options", [{"slow": "7/3"}, {"slow": 0.5}, {"ramp": "0.9=4,1=2"}], ids=str)
def test_on_tape_the_pitch_follows_the_speed(tmp_path, fill, options):
    source, slow = with_audio(tmp_path / "in.mov", tone(840), "alac"), time_map_of(**options).slowest
    done = fill(source, "out.mov", pitch="tape", **options)
    assert pitch_of(heard(done.output)) == pytest.approx(840 / slow, abs=2)
    assert len(heard(done.output)) / RATE == pytest.approx(done.tally.end, abs=0.1)
