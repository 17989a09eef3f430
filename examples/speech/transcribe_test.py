"""The program gives the tokens and the text of transformers' own front end and generate()."""

import os
import subprocess
from pathlib import Path

import numpy
import pytest
from transformers import WhisperForConditionalGeneration, WhisperProcessor

HERE = Path("examples/speech")
SOURCE = str(Path(os.environ["PRETRAINED_CONFIG"]).parent)
COMMAND = [HERE / "transcribe", HERE / "whisper.ptl"]


def on_pytorch(recordings):
    whisper = WhisperForConditionalGeneration.from_pretrained(SOURCE)
    processor = WhisperProcessor.from_pretrained(SOURCE)
    for path in recordings:
        features = processor(numpy.fromfile(path, "<i2") / 32768, sampling_rate=16000, return_tensors="pt")
        tokens = whisper.generate(features.input_features, language="en", task="transcribe")[0].tolist()
        yield "text:" + processor.decode(tokens)
        yield "tokens:" + "".join(f" {token}" for token in tokens)


def test_two_recordings_in_turn(tmp_path):
    # The second is shorter, so the first is still in the cache beyond its end.
    recordings = [HERE / "hello.pcm", tmp_path / "start.pcm"]
    recordings[1].write_bytes(recordings[0].read_bytes()[:40000])
    lines = subprocess.check_output([*COMMAND, *recordings], text=True).splitlines()
    assert lines == list(on_pytorch(recordings))
    assert "the weather" in lines[0] and "the weather" not in lines[2]


@pytest.mark.parametrize(
    ("start", "seconds", "message"), [(b"", 31, "30 seconds"), (b"", 0, "empty"), (b"RIFF", 1, "WAV")]
)
def test_other_recordings_are_refused(start, seconds, message, tmp_path):
    (tmp_path / "sound").write_bytes(start + bytes(2 * seconds * 16000))
    done = subprocess.run([*COMMAND, tmp_path / "sound"], capture_output=True, text=True)
    assert done.returncode == 1 and message in done.stderr
