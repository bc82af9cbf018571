"""Pins each requirements.txt from pyproject.toml. Needs uv on PATH."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = "# Pinned for Linux, macOS and Windows by tools/lock.py. Edit pyproject.toml, not this file.\n"
COMPILE = ["uv", "pip", "compile", "--quiet", "--universal", "--python-version", "3.11"]


def pin(target: str, options: list[str]) -> str:
    """Writes the target, keeping the versions it already holds wherever they still fit."""
    bare = ["--no-header", "--no-annotate", "--no-emit-package", "looplab", "--output-file", target]
    subprocess.run([*COMPILE, *bare, *options, "pyproject.toml"], cwd=ROOT, check=True)
    return (ROOT / target).read_text(encoding="utf-8")


def pin_beyond_the_course(target: str, extras: list[str], course: str) -> None:
    pinned = pin(target, [*(f"--extra={name}" for name in extras), "--constraint=requirements.txt"])
    in_course = {line.split("==")[0] for line in course.splitlines()}
    others = "".join(f"{line}\n" for line in pinned.splitlines() if line.split("==")[0] not in in_course)
    (ROOT / target).write_text(HEADER + others, encoding="utf-8")


def main() -> None:
    course = pin("requirements.txt", ["--extra", "course", "--extra", "test"])
    pin_beyond_the_course(
        ".ci/requirements.txt", ["lint", "chroma", "browser", "dask", "sdks", "site", "sound"], course
    )
    pin_beyond_the_course("tools/website/requirements.txt", ["site"], course)
    (ROOT / "requirements.txt").write_text(f"{HEADER}-e .\n{course}", encoding="utf-8")


if __name__ == "__main__":
    main()
