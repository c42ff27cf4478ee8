"""Numbers for people to read."""

import math

UNDEFINED = "–"


def format_number(value: float | None, digits: int = 4) -> str:
    """So many significant digits, but never fewer than the whole part has: 12,346, 0.5123, 1.234e-08."""
    if value is None or math.isnan(value):
        return UNDEFINED
    size = abs(value)
    if size == 0:
        return "0"
    if not 1e-4 <= size < 1e15:
        return f"{value:.{digits}g}"
    if value == int(value):
        return f"{int(value):,}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(size)))}f}"


def format_percent(share: float | None, decimals: int = 1, signed: bool = False) -> str:
    if share is None or math.isnan(share):
        return UNDEFINED
    return f"{share:{'+' * signed}z,.{decimals}%}" if abs(share) < 1e4 else f"{share * 100:.2g}%"


def share_text(share: float) -> str:
    """A percentage in about three digits: 778%, 27.3%, 0.42%. One that would read as zero gets more: 0.003%."""
    if share == 0 or abs(share) >= 0.1:
        return format_percent(share, 1 if 0 < abs(share) < 1 else 0)
    return format_percent(share, next((decimals for decimals in (2, 3, 4) if round(100 * share, decimals)), 2))


def format_p(p_value: float | None) -> str:
    if p_value is None or math.isnan(p_value):
        return UNDEFINED
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def format_duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{max(1, round(seconds))} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"
