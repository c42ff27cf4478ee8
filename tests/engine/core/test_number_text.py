from engine.core.number_text import format_duration, format_number, format_p, format_percent, share_text


def test_numbers_show_sensible_digits():
    numbers = [1.23456e-8, 0.00012345678, 0.512345, 12345.678, 3.0, 0, float("nan"), float("inf")]
    assert list(map(format_number, numbers)) == ["1.235e-08", "0.0001235", "0.5123", "12,346", "3", "0", "–", "inf"]
    assert [format_percent(0.0123, signed=True), format_p(1e-9), format_duration(3720)] == [
        "+1.2%",
        "< 0.001",
        "1 h 2 min",
    ]


def test_a_share_has_about_three_digits_and_a_small_one_does_not_read_as_zero():
    shares = [7.781, -0.2734, 0.0042, 0.00003, -0.000002, -1e-12, 0, float("nan")]
    assert list(map(share_text, shares)) == ["778%", "-27.3%", "0.42%", "0.003%", "-0.0002%", "0.00%", "0%", "–"]
