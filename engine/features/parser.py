"""From a formula's text to its tree. Python's parser reads the text; nothing in it is ever run."""

import ast
import re
import warnings
from collections.abc import Mapping

from engine.core.findings import UserError
from engine.core.lengths import Length, Span
from engine.data.base.names import find_name
from engine.data.table import Table
from engine.features.formula import Call, Column, Formula, Number, bars_text, column_text, parts
from engine.features.functions import FUNCTIONS, Function, Parameter

MAX_CHARACTERS = 5_000
MAX_DEPTH = 100

_SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**",
    ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==",
}  # fmt: skip
_TYPOGRAPHY = str.maketrans("‘’“”−×÷\n\r\t\xa0", "''\"\"-*/    ")
_QUOTED = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_TOO_DEEP = f"The formula is nested past the limit of {MAX_DEPTH} levels."


def parse(text: str, table: Table, delays: Mapping[str, str] | None = None) -> Formula:
    """Turns a formula's text into its tree, reading each column in `delays` through `delayed`. Raises UserError."""
    return _Parser(table, delays or {}).parse(text.strip())


def categories_of(formula: Formula, table: Table) -> tuple[str, ...] | None:
    """Gives the names of a text formula's values, or None for a formula of numbers."""
    if isinstance(formula, Column):
        names = getattr(table.column(formula.name).dtype, "categories", None)
        return None if names is None else tuple(names)
    if isinstance(formula, Call) and formula.function.keeps_text:
        return categories_of(formula.inputs[0], table)
    return table.symbols if formula == Call("symbol") else None


class _Parser:
    def __init__(self, table: Table, delays: Mapping[str, str]) -> None:
        self._table, self._delays = table, delays

    def parse(self, text: str) -> Formula:
        if text in self._table.frame.columns:
            return self._column(text)
        if not text:
            raise UserError("The formula is empty.")
        if len(text) > MAX_CHARACTERS:
            raise UserError(f"The formula has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
        source = _in_plain_signs(text).removeprefix("=").strip()
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source, mode="eval")
        except (RecursionError, MemoryError):
            raise UserError(_TOO_DEEP) from None
        except (SyntaxError, ValueError) as error:
            raise UserError(self._why_unreadable(source, error)) from None
        return self._formula(tree.body, 1)

    def _why_unreadable(self, source: str, error: Exception) -> str:
        if "nested" in str(error):
            return _TOO_DEEP
        if source.count("(") != source.count(")"):
            return "The brackets do not match: each ( needs a )."
        if "unterminated" in str(error):
            return "A quotation mark is not closed."
        place = f" at character {offset}" if (offset := getattr(error, "offset", None)) else ""
        return f"The formula cannot be read{place}. " + (
            self._awkward_name_in(source) or "Put lengths in quotes, as in lag(x, '24h'), and a sign between values."
        )

    def _awkward_name_in(self, source: str) -> str:
        bare = [
            name
            for name in self._table.frame.columns
            if column_text(name) != name and name.casefold() in source.casefold() and repr(name) not in source
        ]
        return f"Write the column {max(bare, key=len)!r} as {column_text(max(bare, key=len))}." if bare else ""

    def _formula(self, node: ast.expr, depth: int) -> Formula:
        if depth > MAX_DEPTH:
            raise UserError(_TOO_DEEP)
        match node:
            case ast.Name(name) | ast.Constant(str(name)) | ast.Call(ast.Name("col"), [ast.Constant(str(name))], []):
                return self._column(name)
            case ast.Constant(int(number) | float(number)) if abs(number) < 1e308:
                return Number(float(number))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._formula(operand, depth + 1)
            case ast.UnaryOp(ast.USub(), operand):
                return self._call(FUNCTIONS["-"], [ast.Constant(0), operand], depth)
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in _SIGNS:
                return self._call(FUNCTIONS[_SIGNS[type(sign)]], [left, right], depth)
            case ast.BinOp(op=ast.BitXor()):
                raise UserError("Write a power with **, as in x ** 2.")
            case ast.Call(ast.Name("col")):
                raise UserError("col takes one column's name in quotes, as in col('Adj Close').")
            case ast.Call(ast.Name(name), arguments, []):
                named = [name for name in FUNCTIONS if name.isidentifier()]
                return self._call(FUNCTIONS[find_name(name, named, noun="function")], arguments, depth)
            case ast.Call(ast.Name(name)):
                raise UserError(f"Give the arguments of {name} in order, without names.")
            case ast.Attribute() if hint := self._awkward_name_in(ast.unparse(node)):
                raise UserError(hint)
        raise UserError("A formula may hold only columns, numbers, + - * / **, comparisons and the listed functions.")

    def _column(self, name: str) -> Formula:
        name, calculated = self._table.column_name(name), self._table.calculated
        # A calculated column is written out, so that its look-back and its sources show in the tree.
        column = self.parse(calculated[name].strip()) if name in calculated else Column(name)
        span = Length.parse(self._delays.get(name, "0 bars")).span
        return Call("delayed", (column,), (span,)) if span else column

    def _call(self, function: Function, arguments: list[ast.expr], depth: int) -> Call:
        if function.needs_time and self._table.time is None:
            raise UserError(f"{function.name} needs a time column, and this table has none.")
        if function.needs_series and self._table.dated_cases:
            raise UserError(f"{function.name} needs a series, and these rows are separate cases with no earlier rows.")
        parameters = function.parameters
        if not sum(not parameter.optional for parameter in parameters) <= len(arguments) <= len(parameters):
            raise UserError(f"Write {function.name} as {function.signature}.")
        inputs, options = [], list[Span | str]()
        for position, parameter in enumerate(parameters):
            node = arguments[position] if position < len(arguments) else ast.Constant(parameter.usual_bars)
            if parameter.kind == "values":
                inputs.append(self._formula(node, depth + 1))
            else:
                options.append(_length(function, parameter, node) if parameter.kind == "length" else self._symbol(node))
        if not (function.keeps_text or function.takes_text) and any(
            categories_of(inner, self._table) is not None for inner in inputs
        ):
            raise UserError(f"{function.name} needs numbers, and is given text. A text column can stand alone.")
        return Call(function.name, tuple(inputs), tuple(options))

    def _symbol(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(str(name)) | ast.Name(name):
                return find_name(name, self._table.symbols, noun="symbol")
        raise UserError(f"Name the symbol in quotes, as in {self._table.symbols[0]!r}.")


def _in_plain_signs(text: str) -> str:
    """Undoes a word processor's quotes and signs, but not inside a quoted name, which may really hold them."""
    pieces = _QUOTED.split(text)
    pieces[::2] = [piece.translate(_TYPOGRAPHY) for piece in pieces[::2]]
    return "".join(pieces)


def _length(function: Function, parameter: Parameter, node: ast.expr) -> Span:
    match node:
        case ast.Constant(int(bars)):
            text = f"{bars} bars"
        case ast.Constant(str(text)):
            pass
        case ast.UnaryOp(ast.USub()):
            text = "-"
        case _:
            raise UserError(f"{function.name} needs a length in quotes, such as '5 bars' or '24h'.")
    if text.strip().startswith("-"):
        raise UserError(f"{function.name} cannot take a negative length: no formula may look forward.")
    try:
        span = Length.parse(text).span
    except ValueError as error:
        raise UserError(f"{error}.") from None
    if not span.rough_micros and span.bars < parameter.least_bars and (span or function.name != "lag"):
        raise UserError(f"{function.name} needs a length of at least {bars_text(parameter.least_bars)}.")
    return span


def window_of(column: str, table: Table) -> int:
    """Gives the bars of the longest rolling window in a calculated column. It is 0 for any other column."""
    formulas = parts(parse(column_text(column), table)) if column in table.calculated else ()
    calls = (part for part in formulas if isinstance(part, Call) and part.function.group == "Windows")
    spans = (span for call in calls for span in call.options if isinstance(span, Span))
    return max((span.rough_bars(table.spacing) for span in spans), default=0)
