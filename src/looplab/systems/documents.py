"""Finds a retriever's documents, and turns each into text that is the same on every machine."""

import codecs
import hashlib
import io
import os
import warnings
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from looplab.cases.files import decode
from looplab.datatypes import LooplabError, content_id, plain_form

Source = str | os.PathLike[str] | Mapping[str, str]
SUFFIXES = (".txt", ".md", ".markdown", ".pdf")
MOST_MEGABYTES = 500
_KINDS = "text (.txt), Markdown (.md) or PDF"
_NAME_THE_ENCODING = (
    'Save as UTF-8, or give the Retriever the encoding, such as encoding="cp1251" or "shift_jis".'
)


def read_documents(source: Source, encoding: str | None) -> dict[str, bytes | str]:
    """Each document's content by its name, in the order of the names. Text files come as UTF-8."""
    if isinstance(source, Mapping):
        if not all(isinstance(text, str) for text in source.values()):
            raise LooplabError("Each document in the dict must be a text.")
        return dict(sorted((str(name), text) for name, text in source.items()))
    contents = _read_files(source)
    texts = {name: data for name, data in contents.items() if not _is_pdf(name)}
    return {**contents, **_as_utf8(texts, encoding)}


def checksums(source: Source) -> dict[str, str]:
    """A hash of each document by its name, to tell whether any has changed."""
    if isinstance(source, Mapping):
        return {str(name): content_id(text) for name, text in source.items()}
    return {name: hashlib.sha256(data).hexdigest() for name, data in _read_files(source).items()}


def _read_files(source: str | os.PathLike[str]) -> dict[str, bytes]:
    path = Path(source).expanduser()
    try:
        files = _files_in(path) if path.is_dir() else {path.name: path}
        if sum(file.stat().st_size for file in files.values()) > MOST_MEGABYTES * 1e6:
            raise LooplabError(f"{path} holds over {MOST_MEGABYTES} MB of documents. Index a part of it.")
        if path.is_file() and path.suffix.lower() not in SUFFIXES:
            raise LooplabError(f"Can't read {path}. Save it as {_KINDS}.")
        return {name: files[name].read_bytes() for name in sorted(files)}
    except OSError as error:
        raise LooplabError(f"Can't read {error.filename or path}: {error.strerror}.") from None


def _as_utf8(files: Mapping[str, bytes], encoding: str | None) -> dict[str, bytes]:
    """`encoding` is only for the files that are not Unicode, since a folder may hold both kinds."""
    older = codecs.lookup(encoding or "cp1252").name
    converted, unreadable, western = {}, [], []
    for name, data in files.items():
        try:
            text, used = decode(data, None, older)
        except LooplabError:
            unreadable.append(name)  # One message names every such file.
            continue
        if not encoding and used == older:
            western.append(name)
        converted[name] = text.encode("utf-8", "replace")
    if unreadable:
        tried = f"UTF-8 or {encoding}" if encoding else "UTF-8"
        raise LooplabError(f"Not {tried}: {', '.join(unreadable)}. {_NAME_THE_ENCODING}")
    if western:
        message = f"Not UTF-8, so read as Western European text: {', '.join(western)}. {_NAME_THE_ENCODING}"
        warnings.warn(message, stacklevel=1)
    return converted


def _is_pdf(name: str) -> bool:
    return name.lower().endswith(".pdf")


def _files_in(folder: Path) -> dict[str, Path]:
    # A link to a folder is not followed, since it may lead in a circle. It is counted as left out.
    found = {
        path.relative_to(folder): path for path in folder.rglob("*") if path.is_file() or path.is_symlink()
    }
    files = {
        plain_form(relative.as_posix()): path
        for relative, path in found.items()
        # Hidden files, and the lock files that Office leaves beside an open document.
        if not any(part.startswith((".", "~$")) for part in relative.parts)
    }
    readable = {
        name: path for name, path in files.items() if path.suffix.lower() in SUFFIXES and path.is_file()
    }
    if not readable:
        raise LooplabError(f"{folder} holds no {_KINDS} file.")
    if others := sorted(files.keys() - readable.keys()):
        message = (
            f"Left out {len(others)} of the files, such as {others[0]!r}, for being a link or not {_KINDS}."
        )
        warnings.warn(message, stacklevel=1)
    return readable


def text_of(name: str, content: bytes | str) -> str:
    """A document's text, with the same line ends and Unicode form on every machine."""
    if isinstance(content, bytes):
        content = _pdf_text(name, content) if _is_pdf(name) else content.decode()
    if "\0" in content:
        raise LooplabError(f"{name} is not text. Save it as UTF-8.")
    whole = content.encode("utf-8", "replace").decode()  # The splitter refuses broken Unicode.
    return plain_form("\n".join(whole.splitlines())).strip()


def title_of(name: str, text: str) -> str:
    """A Markdown heading at the top, else the file's name in words."""
    if text.startswith("# "):
        return text.partition("\n")[0].strip("# ")
    path = PurePosixPath(name)
    return path.stem.replace("_", " ") if path.suffix.lower() in SUFFIXES else ""


def _pdf_text(name: str, data: bytes) -> str:
    from pypdf import PdfReader

    try:
        text = "\n\n".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
    except Exception as error:  # A damaged PDF raises many kinds of error.
        raise LooplabError(f"Can't read {name}: it is damaged, or needs a password ({error}).") from None
    if not text.strip():
        raise LooplabError(f"{name} has no text in it. If it is a scan, run it through OCR first.")
    return text.replace("\0", "")
