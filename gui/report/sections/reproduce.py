"""What it takes to get the same results again."""

import re
from collections.abc import Iterator
from pathlib import Path

from engine.export.subject import Subject
from engine.study.report import ReportSettings
from engine.study.toml import study_text
from gui.report.layout.blocks import Block, Facts, Heading, Listing, Paragraph

_TO_REPEAT = (
    "To repeat the run, save this as study.toml beside the data, and type: foldwise run study.toml --out results"
)
_EMPTY = re.compile(r"^\[(\w+\.\w+|columns)\]\n\n|^\[audit\]\n\w+ = \[\]\n\n|^\w+ = \[\]\n", re.MULTILINE)


def blocks(subject: Subject) -> Iterator[Block]:
    info, study = subject.results.info, subject.study
    yield Facts(
        [
            (
                "Data hash",
                f"{info.data_hash}\nOf the table’s values, so it does not depend on how the file was saved.",
            ),
            ("Seed", str(study.seed)),
            ("Versions", ", ".join(f"{name} {version}" for name, version in sorted(info.versions.items()))),
            ("Run at", info.started.replace("T", " ")),
        ]
    )
    yield Heading("The study file")
    yield Paragraph(_TO_REPEAT, introduces=True)
    # The path is cut to the file's name, which keeps the author's folders out of a document that is passed on.
    text = study_text(study.model_copy(update={"report": ReportSettings()}), Path(study.data.path).parent)
    yield Listing(_EMPTY.sub("", text.partition("\n[report]\n")[0] + "\n").strip())
