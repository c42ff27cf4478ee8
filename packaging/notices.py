"""The third-party notices of a bundle, drawn from the files that went into it."""

import platform
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from os.path import realpath
from pathlib import Path

_LICENCE_FILE = re.compile(r"licen[sc]e|copying|notice|\bofl\b", re.IGNORECASE)
_SYSTEM_LICENCES = Path("/usr/share/common-licenses")
_INTRODUCTION = """Third-party notices

This bundle contains the software listed below, each under its own licence.

Qt and PySide6 are used under the GNU Lesser General Public License, version 3
(https://www.gnu.org/licenses/lgpl-3.0.html), which adds to the GNU General Public License, version 3. They are
unchanged shared libraries, in the PySide6 folder, and you may replace them with other builds. Their source is at
https://code.qt.io.
"""


def notices(sources: list[str]) -> str:
    """`sources` are the paths from which the bundle's files were taken."""
    bundled = {realpath(source) for source in sources if source}
    entries = [_python(), *_distributions(bundled), *_system_packages(bundled)]
    return _INTRODUCTION + "".join(f"\n\n{'=' * 100}\n{title}\n{'=' * 100}\n\n{text}" for title, text in entries)


def _python() -> tuple[str, str]:
    folders = (Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_config_var("installed_base")))
    texts = (_read(path) for folder in folders for path in folder.glob("LICENSE*"))
    return f"Python {platform.python_version()}", next(texts, "Python Software Foundation License, version 2")


def _distributions(bundled: set[str]) -> Iterator[tuple[str, str]]:
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        paths = [realpath(str(file.locate())) for file in package.files or ()]
        if package.name != "foldwise" and not bundled.isdisjoint(paths):
            files = [file for file in package.files or () if _LICENCE_FILE.search(str(file))]
            texts = [_read(Path(str(file.locate()))) for file in files if file.suffix not in (".py", ".pyc", ".so")]
            yield f"{package.name} {package.version}", "\n\n".join([_licence_name(package), *dict.fromkeys(texts)])


def _licence_name(package: Distribution) -> str:
    about = package.metadata
    classifiers = [line for line in about.get_all("Classifier", []) if line.startswith("License")]
    return "\n".join(about.get_all("License-Expression") or about.get_all("License") or classifiers)


def _system_packages(bundled: set[str]) -> Iterator[tuple[str, str]]:
    """On Debian and Ubuntu, the system's libraries that were copied in, and the licences to which they refer."""
    libraries = [
        f"*/{Path(path).name}" for path in bundled if path.startswith(("/usr/lib/", "/lib/")) and ".so" in path
    ]
    if not (libraries and shutil.which("dpkg-query")):
        return
    owners = subprocess.run(["dpkg-query", "--search", *libraries], capture_output=True, text=True, check=False).stdout
    for name in sorted({line.partition(":")[0] for line in owners.splitlines()}):
        if (copyright_file := Path("/usr/share/doc", name, "copyright")).exists():
            yield name, _read(copyright_file)
    for path in sorted(_SYSTEM_LICENCES.iterdir()):
        if not path.is_symlink():
            yield path.name, _read(path)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip()
