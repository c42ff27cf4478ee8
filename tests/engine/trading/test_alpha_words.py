from engine.trading.alpha import Alpha
from engine.trading.backtest import TradingVerdict
from engine.trading.words import alpha_text


def test_a_p_of_one_beside_a_negative_alpha_is_explained():
    losing = TradingVerdict(Alpha(-0.1, 0.5, 0.02, 1.9, -0.0004), 1.0, False, None)
    gaining = TradingVerdict(Alpha(0.1, 0.5, 0.2, 0.3, 0.0004), 0.3, False, None)
    assert "looks only for a gain" in alpha_text(losing, 1)
    assert "looks only for a gain" not in alpha_text(gaining, 1)
