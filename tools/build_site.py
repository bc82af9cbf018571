"""Builds the course as a web site, from the READMEs, notebooks, videos and docs that git holds."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from website import repository, server
from website.repository import ARCHIVE, FOLDER_IN_ARCHIVE

TOOLS = Path(__file__).resolve().parent
ROOT = TOOLS.parent


def run_sphinx(course: Path, output: Path, address: str) -> None:
    """Writes the pages. Any warning fails the build, so a broken link does."""
    options = ["--quiet", "--fail-on-warning", "--conf-dir", "website", "--define", f"repository={address}"]
    folders = ["--doctree-dir", str(output.with_name("doctrees")), str(course), str(output)]
    if subprocess.call([sys.executable, "-m", "sphinx", *options, *folders], cwd=TOOLS):
        sys.exit("The site was not built. The reasons are above.")


def build(clone: Path, site: Path, commit: str | None = None) -> None:
    """Replaces the folder `site` with the site of one commit, by default the last that was published."""
    is_a_site = (site / ".buildinfo").exists()
    if site.exists() and not is_a_site and (site.is_file() or any(site.iterdir())):
        sys.exit(f"{site} holds files that are not a site. Name a new or empty folder.")
    commit = repository.find_commit(clone, commit)
    print(f"Building commit {commit[:7]}. Later edits and new files are left out.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "site")
        output.mkdir()
        repository.write_archive(clone, commit, output / ARCHIVE)
        with zipfile.ZipFile(output / ARCHIVE) as archive:
            archive.extractall(scratch)
        run_sphinx(Path(scratch, FOLDER_IN_ARCHIVE), output, repository.public_address(clone))
        shutil.copy(output / "README.html", output / "index.html")
        if site.exists():
            shutil.rmtree(site)
        site.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(output, site)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="start.py site", description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=ROOT / "build/site", help="default: build/site"
    )
    parser.add_argument("--serve", action="store_true", help="then serve it, to this computer only")
    parser.add_argument("--port", type=int, default=8000, help="the port for --serve (default: 8000)")
    parser.add_argument("--commit", help="build this commit, such as HEAD, and not the last published one")
    options = parser.parse_args(arguments)
    site = options.folder.resolve()
    # The port is taken first, so that nobody waits for a build to learn that it is in use.
    listener = server.listen(options.port) if options.serve else None
    build(ROOT, site, options.commit)
    if listener:
        server.serve(site, listener)
    else:
        print(f"The site is in {site}. To see it: python3 start.py site --serve")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        print("\nStopped.")
        sys.exit(130)
