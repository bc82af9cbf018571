"""Finds a public file in LOOPLAB_DATA, or else in the cache, downloading it there if need be."""

import hashlib
import os
import sys
from pathlib import Path

from looplab.cases.public.sources import SOURCES
from looplab.datatypes import LooplabError
from looplab.folders import cache_folder

TIMEOUT_SECONDS = 30


def data_folder() -> Path:
    given = os.environ.get("LOOPLAB_DATA")
    return Path(given).expanduser() if given else cache_folder() / "data"


def fetch_set(dataset: str) -> None:
    for file in SOURCES[dataset].checksums:
        fetch(dataset, file)


def fetch(dataset: str, file: str) -> Path:
    source = SOURCES[dataset]
    path, checksum = data_folder() / dataset / file, source.checksums[file]
    by_hand = f"Get it from {source.address(file)} and save it as {path}"
    try:
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == checksum:
            return path
        if not os.environ.get("LOOPLAB_DATA"):
            _download(source.address(file), checksum, path, source.credit)
            return path
    except ValueError:
        raise LooplabError(f"The download of {dataset}/{file} has the wrong checksum. {by_hand}") from None
    except OSError as error:  # The errors of requests, which pooch uses, are these too.
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else error.strerror or type(error).__name__
        raise LooplabError(f"Could not get {dataset}/{file} ({cause}). {by_hand}") from None
    # That folder is the user's, and may be read-only, so nothing is written there.
    fault = "has the wrong checksum" if path.exists() else "is missing"
    raise LooplabError(f"{dataset}/{file} {fault} in LOOPLAB_DATA. {by_hand}")


def _download(address: str, checksum: str, path: Path, credit: str) -> None:
    import pooch

    print(f"Downloading {path.name}: {credit}", file=sys.stderr)
    pooch.get_logger().setLevel("WARNING")
    pooch.retrieve(
        address, checksum, path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    )
