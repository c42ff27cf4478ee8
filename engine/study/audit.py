"""The study's `audit` table."""

from engine.core.fields import Settings


class AuditSettings(Settings):
    known_in_advance: tuple[str, ...] = ()
    """Columns that the user declares to be known at each row's time."""
