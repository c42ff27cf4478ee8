"""Builds the self-contained folder and its archive, for the system that it runs on. See docs/packaging.md."""

import argparse
import json
import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from notices import notices

HERE = Path(__file__).resolve().parent
ICON = HERE.parent / "resources" / "icons" / "foldwise.svg"
MOST_BYTES = 500_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=HERE.parent / "dist", help="where the folder and archive go")
    parser.add_argument("--work", type=Path, default=HERE.parent / "build", help="for what is made on the way")
    arguments = parser.parse_args()
    out, work = arguments.out.resolve(), arguments.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    _draw_icons(work)
    options = ["--noconfirm", "--log-level=WARN", f"--distpath={out}", f"--workpath={work}"]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, HERE / "foldwise.spec"], check=True)
    folder = out / "foldwise"
    if sys.platform == "darwin":
        # The app is signed, so the notices must stand beside it.
        shutil.rmtree(folder)
        folder.mkdir()
        (out / "Foldwise.app").rename(folder / "Foldwise.app")
    elif sys.platform == "linux":
        # Only Python's own libraries: stripping those that wheels have patched can break them.
        own = [*folder.glob("_internal/libpython*"), *folder.glob("_internal/**/lib-dynload/*.so")]
        subprocess.run(["strip", "--strip-debug", *own], check=True)
        for path in (ICON, HERE / "foldwise.desktop", HERE / "add-to-menu.sh"):
            shutil.copy(path, folder)
    sources = json.loads((work / "sources.json").read_text(encoding="utf-8"))
    (folder / "THIRD-PARTY-NOTICES.txt").write_text(notices(sources), encoding="utf-8")
    size = sum(path.lstat().st_size for path in folder.rglob("*"))
    if size > MOST_BYTES:
        sys.exit(f"{folder} holds {size / 1e6:.0f} MB; the limit is {MOST_BYTES / 1e6:.0f} MB.")
    name = f"foldwise-{version('foldwise')}-{platform.system()}-{platform.machine()}".lower()
    archive = Path(
        shutil.make_archive(str(out / name), "zip" if sys.platform == "win32" else "gztar", out, folder.name)
    )
    print(f"Built {folder} ({size / 1e6:.0f} MB) and {archive} ({archive.stat().st_size / 1e6:.0f} MB)")


def _draw_icons(folder: Path) -> None:
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QGuiApplication, QImageReader

    QGuiApplication(["build", "-platform", "offscreen"])
    for name, pixels in (("foldwise.ico", 256), ("foldwise.icns", 512)):
        reader = QImageReader(str(ICON))
        reader.setScaledSize(QSize(pixels, pixels))
        if not reader.read().save(str(folder / name)):
            sys.exit(f"Cannot draw {name} from {ICON}: {reader.errorString()}")


if __name__ == "__main__":
    main()
