import pytest

from engine.core.findings import UserError
from engine.core.lengths import time_text
from engine.data.time_axis import column_times
from tests.reading import mended, reading_of, table_of


def table(opened, **settings):
    closed = ["03/04/2021", "05/06/2021", "06/07/2021", "11/09/2021"]
    lines = [f"{opened.format(day=13 + at)},{date},{at}\n" for at, date in enumerate(closed)]
    return table_of("opened,closed,x\n" + "".join(lines), **settings)


@pytest.mark.parametrize(("opened", "first"), [("{day}/01/2021", "2021-04-03"), ("01/{day}/2021", "2021-03-04")])
def test_a_second_column_of_dates_follows_the_order_of_the_first(opened, first):
    assert time_text(column_times(table(opened), "closed")[0]) == first


def test_where_nothing_tells_the_order_the_answer_to_the_question_does():
    with pytest.raises(UserError, match="ambiguous") as raised:
        column_times(table("2021-01-{day}"), "closed")
    assert time_text(column_times(table("2021-01-{day}", **mended(raised.value.fixes[0])), "closed")[0]) == "2021-04-03"


@pytest.mark.parametrize(("header", "time"), [("closed,issued", "issued"), ("Ship Date,Order Date", "Order Date")])
def test_a_case_is_dated_by_its_start_wherever_that_column_stands(header, time):
    assert reading_of(f"{header},x\n2021-02-05,2021-01-01,1\n2021-02-03,2021-01-02,2\n").settings.time == time
