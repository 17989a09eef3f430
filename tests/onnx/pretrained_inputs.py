"""Writes the inputs of the pretrained models.  Usage: pretrained_inputs.py FOLDER"""

import sys
from pathlib import Path

import numpy as np

TOKENS = np.array([[101, 2023, 2003, 2019, 2742, 6251, 102, 0], [101, 2169, 6251, 2003, 4991, 2000, 1012, 102]])
PHONEMES = np.array([1, 0, 20, 0, 59, 0, 24, 0, 120, 0, 27, 0, 100, 0, 2])


def sentences(count):
    tokens = TOKENS[:count]
    return [tokens, (tokens > 0).astype(np.int64), np.zeros_like(tokens)]


def speech(count):
    """The scales are those of the sound's noise, the length, and the durations' noise."""
    return [PHONEMES[None, :count], np.array([count]), np.array([0, 1, 0], np.float32)]


if __name__ == "__main__":
    np.savez(Path(sys.argv[1], "sentences.npz"), *sentences(1))
    np.savez(Path(sys.argv[1], "speech.npz"), *speech(3))
