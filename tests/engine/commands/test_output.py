import sys

import pytest

from engine.commands.output import wrapped


@pytest.mark.parametrize(("on_a_terminal", "lines"), [(True, 2), (False, 1)])
def test_a_sentence_is_wrapped_on_a_terminal_only_whatever_columns_says(monkeypatch, capsys, on_a_terminal, lines):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: on_a_terminal)
    assert len(wrapped("The run failed in every fold.").splitlines()) == lines
