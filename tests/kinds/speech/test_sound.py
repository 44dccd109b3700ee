"""Sound files, spectrograms and the vocoder."""

import numpy as np
import pytest
from own_clips import saved, strongest_hertz, tone
from scipy import signal

from ppds_bench.core import Records, UsageError
from ppds_bench.kinds.speech import clips, frames, sound_files, spectrograms, vocoder, vowels

SCHEMA = clips.schema_of(8000, 1.0, ("ah", "ee", "oo"), 100)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 8000, 1, "PCM_U8"),
        ("a.wav", 44_100, 2, "PCM_24"),
        ("a.wav", 11_025, 6, "FLOAT"),
        ("a.flac", 48_000, 2, "PCM_16"),
        ("a.ogg", 22_050, 1, "VORBIS"),
    ],
)
def test_a_whole_file_keeps_its_pitch_and_a_cut_one_is_named(
    tmp_path, name, rate, channels, subtype
):
    values = np.zeros((round(0.8 * rate), channels))
    values[:, -1] = tone(440, rate, 0.8)
    path = saved(tmp_path / name, values, rate, subtype=subtype)
    sound = sound_files.read(path).at(8000)
    assert len(sound) == pytest.approx(6400, abs=2)
    assert strongest_hertz(sound, 8000) == pytest.approx(440, abs=1)
    whole = path.read_bytes()
    for kept in (0, 20, len(whole) // 2, len(whole) - 3):
        path.write_bytes(whole[:kept])
        with pytest.raises(UsageError, match=f"{name} is cut short"):
            sound_files.read(path)


def test_a_wav_file_from_a_pipe_is_read_and_an_unfinished_one_is_not(tmp_path):
    content = bytearray(sound_files.as_wav(tone(440), 8000))
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(content)
    assert sound_files.read(tmp_path / "a.wav").values == pytest.approx(tone(440), abs=1e-4)
    content[40:44] = bytes(4)
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(UsageError, match="cut short"):
        sound_files.read(tmp_path / "a.wav")


@pytest.mark.parametrize(
    "values", [[], [0.5], [0.0] * 99, [0.3] * 99, [np.nan, np.inf, 3e38, -3e38], [1e-44, 0, 0]]
)
def test_any_values_give_a_picture_within_its_range(tmp_path, values):
    path = saved(tmp_path / "a.wav", np.array(values), 44_100, subtype="FLOAT")
    clip = clips.as_clip(sound_files.read(path).at(8000), SCHEMA)
    picture = spectrograms.pictures(Records(clip[None]), SCHEMA).x
    assert picture.shape == (1, 1, 24, 24)
    assert 0 <= picture.min() <= picture.max() <= 1


def test_a_long_clip_keeps_its_loudest_stretch():
    sound = np.r_[0.1 * tone(300, seconds=3), tone(1000, seconds=1), 0.1 * tone(300, seconds=3)]
    kept = clips.waveform(clips.as_clip(sound, SCHEMA))
    assert (len(kept), strongest_hertz(kept, 8000)) == pytest.approx((8000, 1000), abs=8)


def test_the_spectra_are_scipys_and_can_be_inverted():
    sound = np.random.default_rng(0).standard_normal(1280)
    spectra = frames.spectra(sound, 8000)
    assert spectra == pytest.approx(128 * signal.stft(sound, nperseg=256, noverlap=192)[2].T)
    assert frames.sound_of(spectra, 8000)[64:-64] == pytest.approx(sound[64:-64])


def test_a_picture_ignores_loudness_leading_silence_and_the_speakers_name():
    sound = vowels.vowel(0, 1, np.random.default_rng(0), 8000)
    x = [clips.as_clip(sound, SCHEMA, "ann"), clips.as_clip(np.pad(sound / 8, (999, 0)), SCHEMA)]
    first, second = spectrograms.pictures(Records(np.stack(x)), SCHEMA).x
    assert first == pytest.approx(second, abs=0.1)


@pytest.mark.parametrize("rate", [8000, 16_000])
def test_the_vocoder_keeps_formant_and_duration_and_not_the_pitch(rate):
    schema, random = clips.schema_of(rate, 1.0, (), 1), np.random.default_rng(0)
    for formant, seconds in ((400, 0.25), (750, 0.6)):
        pulses = np.arange(round(rate * seconds)) % (rate // 200) == 0
        sound = signal.lfilter(*signal.iirpeak(formant, 4, rate), pulses * 1.0)
        made = vocoder.sound(spectrograms.picture(sound, rate), schema, random)
        assert strongest_hertz(made, rate) == pytest.approx(formant, abs=120)
        start, end = np.searchsorted(np.cumsum(made**2) / np.sum(made**2), [0.05, 0.95])
        assert (end - start) / rate == pytest.approx(0.9 * seconds, rel=0.15)
        middle = made[len(made) // 2 :][: rate // 20]
        lags = signal.correlate(middle, middle)[len(middle) - 1 :]
        period = rate // 300 + lags[rate // 300 :].argmax()
        assert 95 < rate / period < 140


def test_an_exported_file_reads_back_as_the_clip_that_was_scored(tmp_path):
    pictures = spectrograms.pictures(vowels.spoken(SCHEMA, 0, 5), SCHEMA)
    pictures.x[0] = 0
    made = vocoder.clips(pictures, SCHEMA, np.random.default_rng(0))
    assert [clip.any() for clip in made.x] == [False, True, True, True, True]
    for clip in made.x:
        (tmp_path / "a.wav").write_bytes(sound_files.as_wav(clips.with_margins(clip, 8000), 8000))
        assert (clips.as_clip(sound_files.read(tmp_path / "a.wav").values, SCHEMA) == clip).all()
