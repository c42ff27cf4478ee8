"""Finds columns that say which subject a row belongs to, such as a customer's number on each of their orders."""

import numpy as np

from engine.core.arrays import Ints
from engine.data.base.words import PARTS, TIME, has_word, vocabulary, words_of
from engine.data.roles import date_columns, is_text
from engine.data.table import Table, column_values

_SUBJECTS = vocabulary(
    "customer cust client patient subject subj user account acct household family participant person individual "
    "respondent member student pupil employee player speaker borrower donor driver animal mouse rat chick specimen "
    "device machine engine vehicle firm company name kunde cliente paciente usuario"
)
_IDS = vocabulary("id uid uuid guid userid customerid patientid subjectid subjid usubjid pid mrn eid")
_NUMBERS = _IDS | vocabulary("no nr nbr num number code key ref name hash")
_NO_SUBJECTS = TIME.union(*PARTS.values()) | vocabulary(
    "age category cat type kind class level grade status segment region state country city county district zip zipcode "
    "postcode brand make model department dept occupation job industry sector channel source colour color"
)
_FEWEST_SUBJECTS, _FEWEST_IDS, _FEWEST_CODES, _MOST_CATEGORIES = 4, 10, 15, 50
_MOST_ROWS_EACH = 30
_LEAST_REPEATED = 0.02
_SAMPLED_ROWS = 20_000


def repeating_identifiers(table: Table, target: str = "") -> list[str]:
    """Returns the columns that identify subjects with several rows, by name or by shape; the best to group by first.

    The column `target` is neither read nor returned.
    """
    found: dict[str, tuple[bool, bool, int]] = {}
    for name in _candidates(table, target):
        named, subject = _is_named_as_identifier(name), has_word(name, _SUBJECTS)
        if not (named or is_text(table, name)):
            continue
        sizes = _repeat_sizes(table, name)
        if named:
            fits = len(sizes) >= (_FEWEST_SUBJECTS if subject else _FEWEST_IDS)
        else:
            fits = len(sizes) > _MOST_CATEGORIES and sizes.mean() <= _MOST_ROWS_EACH
        if fits:
            found[name] = not named, not subject, -len(sizes)
    names = sorted(found, key=found.__getitem__)
    # Where one identifier lies inside another, as visits do in patients, the wider one keeps both together.
    wider = [name for name in names[1:] if -found[name][2] > _MOST_CATEGORIES and _contains(table, name, names[0])]
    return list(dict.fromkeys([*wider[-1:], *names]))


def possible_identifier(table: Table, target: str) -> str | None:
    """Returns the column of repeating codes or whole numbers that is most like an identifier, though it may be none."""
    distinct = {}
    for name in _candidates(table, target):
        names = table.column(name).cat.categories if is_text(table, name) else ()
        if len(names) <= _MOST_CATEGORIES and not all(any(map(str.isdigit, text)) for text in names):
            continue
        sizes = _repeat_sizes(table, name)
        # A measurement has a few common values and many rare ones.
        if len(sizes) >= _FEWEST_CODES and sizes.sum() >= 2 * len(sizes) and sizes.max() <= 8 * sizes.mean():
            distinct[name] = len(sizes)
    return max(distinct, key=distinct.__getitem__, default=None)


def subject_codes(table: Table, name: str) -> Ints:
    """Returns each row's subject, numbered in sorted order, or -1 where the column is empty or holds a placeholder."""
    codes = np.asarray(table.column(name).factorize(sort=True)[0], dtype=np.int64)
    sizes = np.bincount(codes[codes >= 0], minlength=1)
    if len(sizes) > _MOST_CATEGORIES and sizes.max() > len(codes) / 4:
        codes[codes == sizes.argmax()] = -1
    return codes


def _candidates(table: Table, target: str) -> list[str]:
    """Text and whole numbers, unless the name says that they are categories or times."""
    step = len(table) // _SAMPLED_ROWS + 1
    # Dated rows are kept apart by their time already, and another date, such as an outcome's, is nobody's identifier.
    barred = {target, *(() if table.time is None else date_columns(table))}
    names = [name for name in table.file_frame.columns if name not in barred and not has_word(name, _NO_SUBJECTS)]
    return [name for name in names if is_text(table, name) or not (column_values(table, name)[::step] % 1 > 0).any()]


def _is_named_as_identifier(name: str) -> bool:
    words = words_of(name)
    if has_word(name, _IDS):
        return True
    # `customer` and `customer_no` name one, but `customer_age` and `num_customer` do not.
    return bool(words) and words[0] in _SUBJECTS and _NUMBERS.issuperset(words[1:])


def _repeat_sizes(table: Table, name: str) -> Ints:
    """The number of rows of each value, or nothing if hardly any value repeats."""
    codes = subject_codes(table, name)
    sizes = np.bincount(codes[codes >= 0])
    return sizes[sizes > 0] if sizes[sizes > 1].sum() >= _LEAST_REPEATED * len(table) else sizes[:0]


def _contains(table: Table, outer: str, inner: str) -> bool:
    return bool(table.frame.groupby(inner, observed=True)[outer].nunique().max() <= 1)
