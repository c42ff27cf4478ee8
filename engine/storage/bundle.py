"""One file for a colleague: the study, its data, its results and the record of its holdout."""

import hashlib
import shutil
import zipfile
from pathlib import Path, PurePosixPath

from engine.core.files import home, make_folder, replacing
from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.data.files.portable_names import original_name, portable_name
from engine.data.files.sources import files_at, name_within
from engine.data.table import Table
from engine.storage import archive
from engine.storage.saved import SavedStudy
from engine.storage.schema import FORMAT

_KIND = "bundle"
_DATA = "data"


def save_bundle(work: SavedStudy, table: Table, path: Path, progress: Progress) -> None:
    from engine.ledger.database import export_records

    members: dict[str, Path] = {}
    places: dict[str, str] = {}

    def pack(source: str) -> str:
        """Each source has a folder of its own, so that files keep their names, which may be their symbols."""
        origin = Path(source)
        if not origin.exists():
            raise UserError(f"Cannot make a bundle: the data is no longer at {source}.", "data.path")
        place = places.setdefault(source, f"{_DATA}/{len(places)}/{original_name(origin.name)}")
        for file in files_at(origin):
            members[place if file == origin else f"{place}/{name_within(origin, file)}"] = file
        return place

    contents = work.contents | {"study": work.study.with_paths(pack), "records": export_records(table)}
    with archive.writing(path, _KIND, FORMAT, contents) as bundle:
        bundle.compression, bundle.compresslevel = zipfile.ZIP_DEFLATED, 1
        for done, (name, file) in enumerate(members.items()):
            progress.report(done / len(members), "Bundling the data")
            # Unlike `write`, this stores no date, which a zip file cannot hold if it is before 1980.
            with file.open("rb") as source, bundle.open(name, "w", force_zip64=True) as packed:
                shutil.copyfileobj(source, packed)


def load_bundle(path: Path, progress: Progress) -> SavedStudy:
    """The data is unpacked into the per-user folder, and the record of its holdout joins this machine's ledger."""
    from engine.ledger.database import import_records

    with archive.reading(path, _KIND, FORMAT) as (contents, bundle):
        members = [member for member in bundle.infolist() if member.filename.startswith(f"{_DATA}/")]
        with path.open("rb") as file:
            folder = make_folder(home() / "bundles" / hashlib.file_digest(file, "sha256").hexdigest()[:16])
        if (size := sum(member.file_size for member in members)) > shutil.disk_usage(folder).free:
            raise UserError(f"{path.name} holds {size / 1e6:,.0f} MB of data, more than there is room for in {folder}.")
        for done, member in enumerate(members):
            progress.report(done / len(members), "Unpacking the data")
            target = _inside(folder, member.filename)
            make_folder(target.parent)
            with bundle.open(member) as packed, replacing(target) as draft, draft.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        import_records(contents["records"])
        return SavedStudy(contents["study"].with_paths(lambda name: str(_inside(folder, name)))).with_contents(contents)


def _inside(folder: Path, name: str) -> Path:
    target = folder.joinpath(*PurePosixPath(portable_name(name)).parts)
    if not target.resolve().is_relative_to(folder.resolve()):
        raise ValueError(name)
    return target
