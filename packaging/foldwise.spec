"""PyInstaller's recipe. Run build.py, which draws the icons first and adds the notices afterwards."""

import json
import re
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata

root, work = Path(SPECPATH).parent, Path(workpath).parent
boosters = [name for name in ("lightgbm", "xgboost") if find_spec(name)]

# Pages, dialogs, commands and estimators are all imported by name.
own_modules = [
    ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    for package in ("engine", "gui", "resources")
    for path in (root / package).rglob("*.py")
]
estimators = [
    module
    for package in ("sklearn", "statsmodels.tsa")
    for module in collect_submodules(
        package, lambda name: not re.search(r"\.(tests|conftest|_build_utils)\b|torch|cupy|dask", name)
    )
]
own_data = [
    (str(path), str(path.parent.relative_to(root)))
    for folder in ("resources", "docs")
    for path in (root / folder).rglob("*")
    if path.is_file() and path.suffix not in (".py", ".pyc")
]
versioned = ("foldwise", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels")
sample_sets = ["statsmodels.datasets.macrodata", "statsmodels.datasets.elec_equip"]
library_data = [
    *collect_data_files("font_source_sans_pro", includes=["**/*.ttf"]),
    *collect_data_files("chardet"),
    *collect_data_files("arch.data", includes=["sp500/*.gz", "nasdaq/*.gz", "wti/*.gz"]),
    *(file for name in sample_sets for file in collect_data_files(name)),
    *(file for name in boosters for file in collect_data_files(name, includes=["VERSION*"])),
    # Stored fits are keyed by the versions of these.
    *(file for name in versioned for file in copy_metadata(name)),
    *(
        file
        for name in ("lightgbm", "xgboost-cpu" if sys.platform != "darwin" else "xgboost")
        if boosters
        for file in copy_metadata(name)
    ),
]

analysis = Analysis(
    [str(root / "packaging" / "frozen.py")],
    pathex=[str(root)],
    datas=own_data + library_data,
    binaries=[library for name in boosters for library in collect_dynamic_libs(name)],
    # Stored fits are keyed by this source, and the exported script quotes some of it.
    module_collection_mode={"engine": "pyz+py"},
    hiddenimports=[
        *own_modules,
        *estimators,
        *boosters,
        *sample_sets,
        *collect_submodules("chardet"),
        *collect_submodules("joblib.externals.loky"),
    ],
    excludes=[
        *("cubist", "readline", "_gdbm", "_dbm"),  # under the GPL
        *("dask", "distributed", "matplotlib", "tkinter", "pytest", "hypothesis", "setuptools", "PySide6.QtNetwork"),
        *(f"pyarrow.{name}" for name in ("_s3fs", "_gcsfs", "_azurefs", "_hdfs", "flight", "_flight", "tests")),
    ],
)

UNUSED = (
    r"\.(pyx|pxd|pxi|pyi|tp)$|sklearn/datasets/(tests|images)/|pyarrow/(include|includes|src|tests)/",
    r"arrow_(python_)?flight|arrow_(s3|gcs|azure)|libarrow_python\.so(\.\d+\.0\.0)?$",
    r"(Qt|PySide6)/translations/|Qt6(Qml|Quick|Network|EglF[sS]|VirtualKeyboard|Pdf)",
    r"plugins/(tls|networkinformation|generic|egldeviceintegrations)/|q(vnc|eglfs|linuxfb|minimalegl|pdf|gtk3)\b",
    r"opengl32sw|imageformats/(lib)?q(gif|tga|tiff|wbmp|webp)\b",
    r"^lib(gtk|gdk|pango|cairo|atk|atspi|epoxy|pixman)",
)
unused = re.compile("|".join(UNUSED))
for files in (analysis.binaries, analysis.datas):
    files[:] = [file for file in files if not unused.search(Path(file[0]).as_posix())]

sources = [source for _, source, kind in (*analysis.pure, *analysis.binaries, *analysis.datas) if kind != "SYMLINK"]
(work / "sources.json").write_text(json.dumps(sources), encoding="utf-8")

archive = PYZ(analysis.pure)
icon = {"win32": str(work / "foldwise.ico"), "darwin": str(work / "foldwise.icns")}.get(sys.platform)
# On Windows a program either always has a console or never has one, so the commands get their own.
consoles = (
    {"foldwise": False, "foldwise-cli": True} if sys.platform == "win32" else {"foldwise": sys.platform == "linux"}
)
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="foldwise", upx=False)
if sys.platform == "darwin":
    tables = ["public.delimited-values-text", "org.openxmlformats.spreadsheetml.sheet", "public.folder"]
    file_types = {
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": "foldwise.bundle",
                "UTTypeDescription": "Foldwise bundle",
                "UTTypeConformsTo": ["public.data"],
                "UTTypeTagSpecification": {"public.filename-extension": ["foldwise"]},
            }
        ],
        "CFBundleDocumentTypes": [
            {"CFBundleTypeName": name, "CFBundleTypeRole": "Viewer", "LSHandlerRank": rank, "LSItemContentTypes": types}
            for name, rank, types in (("Foldwise bundle", "Owner", ["foldwise.bundle"]), ("Data", "Alternate", tables))
        ],
    }
    BUNDLE(
        folder,
        name="Foldwise.app",
        icon=icon,
        bundle_identifier="foldwise",
        version=version("foldwise"),
        info_plist=file_types,
    )
