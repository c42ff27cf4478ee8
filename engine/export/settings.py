"""The study's `report` table."""

from engine.settings import Settings


class ReportSettings(Settings):
    title: str = ""
    notes: str = ""
