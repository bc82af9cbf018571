"""What the site takes from git: the course's files, and its public address.

The site never reads the course from the working folder, since that is where a learner's edits are.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER_IN_ARCHIVE = "loop-engineering"
ARCHIVE = f"{FOLDER_IN_ARCHIVE}.zip"
NEEDS_A_CLONE = (
    "The site is built from git's copy of the course, so that nothing of yours gets into it.\n"
    "Install git, get the course with `git clone`, and run this command in the clone."
)
# Git ignores these, but `git add --force` would commit them.
PRIVATE = [":(exclude)my", ":(exclude,glob)**/.env", ":(exclude,glob)**/.looplab/**"]
# Any other host may be private, or a name that only this computer knows.
PUBLIC_REMOTE = re.compile(
    r"(?:(?:https?|ssh|git)://)?(?:[^/]*@)?"
    r"(?P<host>github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)(?::\d+/|[:/])"
    r"(?P<path>[\w.-]+(?:/[\w.-]+)+)/?"
)


def _ask_git(clone: Path, *arguments: str) -> str:
    """Git's answer, or an empty string if it has none."""
    done = subprocess.run(["git", *arguments], cwd=clone, capture_output=True, encoding="utf-8", check=False)
    return done.stdout.strip() if done.returncode == 0 else ""


def find_commit(clone: Path, name: str | None = None) -> str:
    """The named commit, or else the newest that the remote has too, which leaves out a learner's commits."""
    if not shutil.which("git") or not (clone / ".git").exists():
        sys.exit(NEEDS_A_CLONE)
    if name is None:
        for published in ("origin/HEAD", "origin/main", "@{upstream}"):
            if commit := _ask_git(clone, "merge-base", "HEAD", published):
                return commit
        name = "HEAD"
    commit = _ask_git(clone, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    return commit or sys.exit(f"Git finds no commit called {name} in {clone}.")


def write_archive(clone: Path, commit: str, archive: Path) -> None:
    """Writes the commit's files as a ZIP file, with the same line endings on every system."""
    options = ["--format=zip", "-1", f"--prefix={FOLDER_IN_ARCHIVE}/", f"--output={archive}"]
    git = ["git", "-c", "core.autocrlf=false", "-c", "core.eol=lf"]
    subprocess.run([*git, "archive", *options, commit, "--", ".", *PRIVATE], cwd=clone, check=True)


def public_address(clone: Path) -> str:
    """The repository's web address, with no user name or token. It is empty if none is known."""
    host, name = os.environ.get("GITHUB_SERVER_URL"), os.environ.get("GITHUB_REPOSITORY")
    if host and name:
        return f"{host}/{name}"
    remote = PUBLIC_REMOTE.fullmatch(_ask_git(clone, "config", "--get", "remote.origin.url"))
    return f"https://{remote['host']}/{remote['path'].removesuffix('.git')}" if remote else ""
