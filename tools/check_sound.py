"""Transcribes built videos with whisper-base, and prints where the sound differs from the captions.

tools/check_sound.py 01 short     It needs: pip install faster-whisper jiwer num2words

A difference is a word that the voice said badly, or that Whisper heard badly. Fix the first kind in
tools/video/voice.py, or use another word.
"""

import argparse
import html
import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import videos
from numpy.typing import NDArray
from video.storyboard import video_of
from video.voice import CACHE

MODEL = CACHE / "whisper-base"
CONVERT = (
    "pip install transformers torch\nct2-transformers-converter --model openai/whisper-base "
    f'--quantization int8 --copy_files tokenizer.json --output_dir "{MODEL}"'
)
CONTEXT_WORDS = 3
SAMPLES_A_SECOND, CLIP_SECONDS, QUIET = 16_000, 29, 0.002


def captions_of(video: Path) -> str:
    captions = video.with_suffix(".vtt").read_text(encoding="utf-8")
    return html.unescape(" ".join(re.findall(r"-->.*\n(.*)", captions)))


def clips(sound: NDArray[np.float32]) -> Iterator[NDArray[np.float32]]:
    """Cuts the sound at its silences into clips that Whisper can hear at once, and leaves the pauses out."""
    step = SAMPLES_A_SECOND // 4
    quarters = sound[: len(sound) // step * step].reshape(-1, step)
    quiet = np.abs(quarters).max(axis=1) < QUIET
    kept = ~(quiet & np.roll(quiet, 1))
    quarters, quiet = quarters[kept], quiet[kept]
    while len(quarters):
        silences = np.flatnonzero(quiet[: 4 * CLIP_SECONDS])
        end = silences[-1] + 1 if len(silences) and len(quarters) > 4 * CLIP_SECONDS else 4 * CLIP_SECONDS
        yield quarters[:end].ravel()
        quarters, quiet = quarters[end:], quiet[end:]


def transcribe(video: Path) -> str:
    from faster_whisper import WhisperModel, decode_audio

    model = WhisperModel(str(MODEL), device="cpu", compute_type="int8", cpu_threads=1)
    sound = decode_audio(str(video))
    # Whisper gets no hint of the captions, so that it writes only what it hears.
    options = {"language": "en", "beam_size": 1, "temperature": 0, "without_timestamps": True}
    return " ".join(segment.text for clip in clips(sound) for segment in model.transcribe(clip, **options)[0])


def words_of(text: str) -> str:
    """Writes in one way what sounds the same, such as "v2" and "version two"."""
    from num2words import num2words

    text = re.sub(r"\bv(?=\d)", "version ", text.lower()).replace("%", " percent")
    text = re.sub(
        r"\d+(?:,\d{3})*(?:\.\d+)?", lambda found: f" {num2words(found[0].replace(',', ''))} ", text
    )
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"['’]", "", text)))


def compare(captions: str, heard: str) -> Iterator[str]:
    """Gives the word error rate, and then each difference among the words around it."""
    import jiwer

    result = jiwer.process_words(words_of(captions), words_of(heard))
    [said], [written] = result.references, result.hypotheses
    yield f"word error rate {result.wer:.1%} of {len(said)} words"
    for part in result.alignments[0]:
        if part.type != "equal":
            start, end = part.ref_start_idx, part.ref_end_idx
            change = (
                f"{' '.join(said[start:end])} -> {' '.join(written[part.hyp_start_idx : part.hyp_end_idx])}"
            )
            around = [*said[:start][-CONTEXT_WORDS:], f"[{change}]", *said[end:][:CONTEXT_WORDS]]
            yield "  " + " ".join(around)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="+", metavar="NAME", choices=list(videos.scripts()))
    names = parser.parse_args().names
    if not all(map(find_spec, ("faster_whisper", "jiwer", "num2words"))):
        sys.exit("This needs: pip install faster-whisper jiwer num2words")
    if not (MODEL / "model.bin").exists():
        sys.exit(f"Convert the speech model first. You need to do this only once:\n{CONVERT}")
    for name in names:
        if not (video := video_of(videos.scripts()[name])).exists():
            sys.exit(f"Build the video first: tools/videos.py {name}")
        print(f"{name}:", "\n".join(compare(captions_of(video), transcribe(video))), flush=True)


if __name__ == "__main__":
    main()
