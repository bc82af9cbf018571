"""The synthetic narrator."""

import os
import re
from functools import cache
from typing import Any

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SAMPLES_A_SECOND = 22_050
# What the voice would get wrong, and what it is given instead. Captions keep the spelling.
SAID_AS = {
    r"\bv(\d)\b": r"version \1",
    r"\bevals\.py\b": "e-vals dot pie",
    r"\beval(s?)\b": r"e-val\1",
    r", use\b": ", yooz",
    r"\bKettlewick": "Kettle-wick",
    r"\bRAG\b": "rag",
    r"\bSQL\b": "S Q L",
    r"\bJSON\b": "Jason",
    r"\bBM25\b": "B M twenty-five",
    r"\bF1\b": "F one",
    r"\bLyon\b": "Lee-on",
    r"\bMcNemar": "Mack Neemar",
    r"\bp-value": "pee value",
    r"\bpass@(\w)": r"pass at \1",
    r"\bpass\^(\w)": r"pass hat \1",
    r"\b(we|they|nobody) read\b": r"\1 red",
    r"\b([Rr])ead\b": r"\1eed",  # Otherwise the scripts use it in the present tense.
}


@cache
def _voice() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    weights, settings = (hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, f"{VOICE}.json"))
    return PiperVoice.load(weights, settings)


def spelled_out(text: str) -> str:
    for pattern, spoken in SAID_AS.items():
        text = re.sub(pattern, spoken, text)
    return text


def speak(sentence: str) -> bytes:
    """16-bit mono samples."""
    return b"".join(chunk.audio_int16_bytes for chunk in _voice().synthesize(spelled_out(sentence)))


def silence(seconds: float) -> bytes:
    return bytes(2 * round(seconds * SAMPLES_A_SECOND))


def seconds(samples: bytes | bytearray) -> float:
    return len(samples) / 2 / SAMPLES_A_SECOND
