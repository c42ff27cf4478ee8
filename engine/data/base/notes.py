"""What a reading gathers as it goes: its guesses, its findings and a preview of the file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.core.findings import Finding, Fix, Severity, UserError
from engine.study.data import DataSettings

PREVIEW_LINES = 200


@dataclass
class RawPreview:
    """Enough of a file to choose how to read it, even where reading fails."""

    lines: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """The columns that can be the time or the symbol."""
    first_data_line: int = 1


@dataclass
class Notes:
    settings: DataSettings
    """The settings as they were given, without the guesses."""
    guesses: dict[str, object] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    preview: RawPreview = field(default_factory=RawPreview)
    step_unit: str = ""
    percentages: set[str] = field(default_factory=set)

    def tell(self, code: str, message: str, *fixes: Fix, column: str = "", severity: Severity = "info") -> None:
        self.findings.append(Finding(code, severity, message, column=column, fixes=fixes))

    def warn(self, code: str, message: str, *fixes: Fix, column: str = "") -> None:
        self.tell(code, message, *fixes, column=column, severity="warning")

    @property
    def resolved(self) -> DataSettings:
        return self.settings.model_copy(update=self.guesses)


def fix(label: str, **changes: object) -> Fix:
    return Fix(label, {f"data.{key}": value for key, value in changes.items()})


AS_PLAIN_TABLE = fix("Read as a plain table", time=None, time_parts=None)


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def ask(problem: str, key: str, answers: Mapping[str, object]) -> UserError:
    """Returns an error that asks for the option `key`, with a fix for each of `answers` (values by label)."""
    values = " or ".join(repr(value) for value in answers.values() if value is not None)
    advice = f"Set `data.{key}` ({flag(key)}){' to ' + values if values else ''}."
    fixes = tuple(fix(label, **{key: value}) for label, value in answers.items())
    return UserError(f"{problem} {advice}", f"data.{key}", fixes)


def quoted(text: str, width: int = 50) -> str:
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def listed(items: list[str], total: int = 0, most: int = 5) -> str:
    """Joins items as `a, b and c` or `a, b and 7 more`. `total` also counts items that were not passed."""
    left = max(total, len(items)) - min(most, len(items))
    *first, last = [*items[:most], f"{left:,} more"] if left else items
    return f"{', '.join(first)} and {last}" if first else last
