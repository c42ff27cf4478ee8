"""Which editor a field of the study gets, from its type, its limits and its `Hint`s."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from engine.core.fields import Hint
from engine.core.lengths import UNIT_WORDS
from gui.widgets.editors import (
    ChoiceEditor,
    Editor,
    LengthEditor,
    MomentEditor,
    NumberEditor,
    OptionalEditor,
    SwitchEditor,
    TextEditor,
)


@dataclass(frozen=True)
class FieldShape:
    types: tuple[Any, ...]
    """The members of its union, without None."""
    optional: bool
    hint: Hint
    low: float
    high: float

    @staticmethod
    def of(field: FieldInfo) -> "FieldShape":
        parts = [*field.metadata, *_flattened(field.annotation)]
        hints = [part for part in parts if isinstance(part, Hint)]
        types = tuple(part for part in parts if isinstance(part, type) or get_origin(part))
        hint = Hint(
            next((hint.editor for hint in hints if hint.editor), ""),
            next((hint.only_for for hint in hints if hint.only_for), ""),
            any(hint.advanced for hint in hints),
        )
        limits = {name: getattr(part, name) for part in parts for name in ("ge", "gt", "le", "lt") if _has(part, name)}
        step = 1 if int in types else 0
        low = limits.get("ge", limits["gt"] + step if "gt" in limits else 0)
        high = limits.get("le", limits["lt"] - step if "lt" in limits else 1e9)
        return FieldShape(tuple(kind for kind in types if kind is not type(None)), type(None) in types, hint, low, high)


def _has(part: object, limit: str) -> bool:
    return isinstance(getattr(part, limit, None), int | float)


def _flattened(annotation: Any) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin is Annotated or (origin is not None and origin.__name__ in ("Union", "UnionType")):
        for inner in get_args(annotation):
            yield from _flattened(inner)
    else:
        yield annotation


class SwitchOrLengthEditor(Editor):
    """True (automatic), False, or a length."""

    def __init__(self, length: LengthEditor) -> None:
        self.mode = ChoiceEditor([(True, "Automatic"), (False, "Off"), ("length", "Fixed")])
        self.length = length
        super().__init__(self.mode, length)
        self.row.setDirection(self.row.Direction.TopToBottom)
        self.mode.edited.connect(self._switch)
        length.edited.connect(self._announce)

    def value(self) -> bool | str:
        return self.length.value() if self.mode.value() == "length" else bool(self.mode.value())

    def _show(self, value: bool | str) -> None:
        self.mode.set_value(value if isinstance(value, bool) else "length")
        if not isinstance(value, bool):
            self.length.set_value(value)
        self._switch()

    def _switch(self) -> None:
        self.length.setVisible(self.mode.value() == "length")
        self._announce()


def editor_for(shape: FieldShape, title: str, timed: bool, labels: Mapping[object, str], unset: str) -> Editor | None:
    """Returns a field's editor, or None if no single control can edit it, as with a list.

    `unset` is what None is called.
    """
    types, wanted = shape.types, shape.hint.editor
    nothing: list[tuple[object, str]] = [(None, unset)] * shape.optional
    if wanted in ("column", "group"):
        return ChoiceEditor()
    if get_origin(types[0]) is Literal:
        words = [(value, labels.get(value, str(value).replace("_", " ").capitalize())) for value in get_args(types[0])]
        return ChoiceEditor(nothing + words)
    if types == (bool,):
        return ChoiceEditor([*nothing, (True, "Yes"), (False, "No")]) if shape.optional else SwitchEditor(title)
    if types == (bool, str):
        return SwitchOrLengthEditor(_length_editor("split_length", timed))
    if types == (str,) and not wanted:
        return TextEditor(shape.optional)
    editor: Editor
    if wanted == "moment":
        editor = MomentEditor()
    elif wanted:
        editor = _length_editor(wanted, timed)
    elif set(types) <= {int, float}:
        editor = NumberEditor(shape.low, shape.high, whole=float not in types)
        editor.set_value(max(shape.low, min(5, shape.high)))
    else:
        return None
    return OptionalEditor(editor, unset) if shape.optional else editor


def _length_editor(kind: str, timed: bool) -> LengthEditor:
    units = [] if kind == "share" else list(UNIT_WORDS) if timed else ["bars"]
    editor = LengthEditor(units + ["%"] * (kind != "length"))
    if kind != "length":
        editor.set_value("10%")
    return editor
