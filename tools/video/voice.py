"""The synthetic narrator."""

import hashlib
import json
import os
import re
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SAMPLES_A_SECOND = 22_050
SLOWNESS = 1.05  # A little slower than the voice's own pace, for viewers whose second language is English.
LETTERS_A_SECOND, LETTERS_A_DIGIT, LETTERS_A_PERCENT = (
    15.0,
    5,
    8,
)  # For an estimate of the time, without the voice.
CACHE = user_cache_path("looplab-videos")
# What the voice would get wrong, and what it is given instead. Captions keep the spelling.
SAID_AS = {
    r"\bv(\d)\b": r"version \1",
    r"\bevals\.py\b": "e-vals dot pie",
    r"\beval(s?)\b": r"e-val\1",
    r", use\b": ", yooz",
    r"\bKettlewick": "Kettle-wick",
    r"\b([Rr])outer": r"\1outter",  # It rhymes with "outer". The voice blurs its other sound.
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
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    weights, settings = (hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, f"{VOICE}.json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # More threads spend much of their processor time waiting.
    config = PiperConfig.from_dict(json.loads(Path(settings).read_text(encoding="utf-8")))
    config.length_scale = SLOWNESS
    return PiperVoice(session=onnxruntime.InferenceSession(weights, options), config=config)


def spelled_out(text: str) -> str:
    for pattern, spoken in SAID_AS.items():
        text = re.sub(pattern, spoken, text)
    return text


def speak(sentence: str) -> bytes:
    """Returns 16-bit mono samples. Each sentence is spoken once, and then kept in the user's cache."""
    file = _file_of(sentence)
    if not file.exists():
        samples = b"".join(chunk.audio_int16_bytes for chunk in _voice().synthesize(spelled_out(sentence)))
        file.parent.mkdir(parents=True, exist_ok=True)
        # It is renamed when it is whole, so that another build never reads half of it.
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as unfinished:
            unfinished.write(samples)
        Path(unfinished.name).replace(file)
    return file.read_bytes()


def estimate(sentence: str) -> bytes:
    """Returns silence that lasts about as long as the sentence would."""
    text = spelled_out(sentence)
    letters = len(text) + LETTERS_A_DIGIT * sum(map(str.isdigit, text)) + LETTERS_A_PERCENT * text.count("%")
    return silence(letters / LETTERS_A_SECOND)


def _file_of(sentence: str) -> Path:
    key = hashlib.sha256(f"{VOICE} {SLOWNESS} {spelled_out(sentence)}".encode()).hexdigest()
    return CACHE / "sentences" / f"{key[:32]}.raw"


def silence(seconds: float) -> bytes:
    return bytes(2 * round(seconds * SAMPLES_A_SECOND))


def seconds(samples: bytes | bytearray) -> float:
    return len(samples) / 2 / SAMPLES_A_SECOND
