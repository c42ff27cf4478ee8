"""The third-party notices of a bundle, drawn from the files that went into it."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from os.path import realpath
from pathlib import Path

import spdx

_LICENCE_FILE = re.compile(r"licen[sc]e|copying|notice|\bofl\b", re.IGNORECASE)
_SYSTEM_LICENCES = Path("/usr/share/common-licenses")
# PySide6's packages hold no licence text, neither Qt's own nor those of the libraries that are built into Qt.
_WITHIN_QT = {
    "LGPL-3.0": "Qt, PySide6 and Shiboken6",
    "GPL-3.0": "the terms to which the LGPL adds",
    "FTL": "FreeType",
    "MIT": "HarfBuzz, md4c, TinyCBOR and others",
    "BSD-2-Clause": "the JIT compiler of PCRE2 and others",
    "BSD-3-Clause": "PCRE2, double-conversion and others",
    "Apache-2.0": "Apache Tika’s file types and others",
    "MPL-2.0": "the Public Suffix List",
    "ICU": "ICU and Unicode’s data",
    "IJG": "libjpeg-turbo",
    "Libpng": "libpng",
    "Zlib": "zlib",
}
_INTRODUCTION = """Third-party notices

This bundle contains the software listed below, each under its own licence.

Qt and PySide6 are used under the GNU Lesser General Public License, version 3
(given below), which adds to the GNU General Public License, version 3. They are unchanged shared libraries, in the
PySide6 folder, and you may replace them with other builds. Their source is at https://code.qt.io, and the copyright
holders of the libraries within Qt are listed at https://doc.qt.io/qt-6/licenses-used-in-qt.html.
"""


def notices(sources: list[str]) -> str:
    """Returns the notices for a bundle whose files were taken from the paths in `sources`."""
    bundled = {realpath(source) for source in sources if source}
    entries = [_python(), *_qt(), *_distributions(bundled), *_system_packages(bundled)]
    return _INTRODUCTION + "".join(f"\n\n{'=' * 100}\n{title}\n{'=' * 100}\n\n{text}" for title, text in entries)


def _python() -> tuple[str, str]:
    folders = (Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_config_var("installed_base")))
    texts = (_read(path) for folder in folders for path in folder.glob("LICENSE*"))
    return f"Python {platform.python_version()}", next(texts, "Python Software Foundation License, version 2")


def _qt() -> Iterator[tuple[str, str]]:
    records = {record["id"]: record for record in spdx.licenses()}
    for licence, covered in _WITHIN_QT.items():
        # A template marks the words that may vary as <<var;name=…;original=…;match=…>>.
        text = re.sub(r"<<var;.*?original=(.*?);match=.*?>>", r"\1", spdx.License(records[licence]).template)
        yield f"Qt: {licence}, for {covered}", text.strip()


def _distributions(bundled: set[str]) -> Iterator[tuple[str, str]]:
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        paths = [realpath(str(file.locate())) for file in package.files or ()]
        if package.name != "foldwise" and not bundled.isdisjoint(paths):
            files = [file for file in package.files or () if _LICENCE_FILE.search(str(file))]
            texts = [_read(Path(str(file.locate()))) for file in files if file.suffix not in (".py", ".pyc", ".so")]
            if not (texts or package.name.lower().startswith(("pyside6", "shiboken6"))):
                sys.exit(f"{package.name} holds no licence text. Add it in notices.py.")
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
