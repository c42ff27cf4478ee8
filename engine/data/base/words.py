"""What column names usually mean, in the languages that files come in."""

import re
import unicodedata
from functools import lru_cache


def plain(text: str) -> str:
    """Returns the text in lower case, without accents."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(letter))
    return unicodedata.normalize("NFC", "".join(letters).replace("ı", "i"))


@lru_cache(maxsize=4096)
def spaced(name: str) -> str:
    """Writes a column's name as plain words and digits: `adjClose` and `<ADJ_CLOSE>` give `adj close`."""
    return " ".join(re.findall(r"[^\W_]+", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """Splits a column's name into plain words: `<TradeDate>` gives `trade` and `date`."""
    return tuple(re.findall(r"[^\W\d_]+", spaced(name)))


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(plain(text).split())


PARTS = {
    "year": vocabulary("year yr yyyy jahr année annee an año ano anno jaar år rok год yıl 年 年份 年度 연도 fyear"),
    "quarter": vocabulary("quarter qtr quartal trimestre kwartaal квартал 季度"),
    "month": vocabulary("month mon mo mnth mm monat mois mes mese maand månad miesiąc месяц ay 月 月份 월 period"),
    "week": vocabulary("week wk woche kw semaine semana settimana неделя 周"),
    "day": vocabulary("day dy dd doy tag jour día giorno dag dzień день gün 日 일"),
    "hour": vocabulary("hour hr hh he stunde heure hora ora uur godzina час saat 时 時 小时"),
    "minute": vocabulary("minute minuto minuut минута 分 分钟"),
    "second": vocabulary("second sekunde seconde segundo секунда 秒"),
}
CLOCK = vocabulary("time hours zeit uhrzeit heure hora ora tijd tid czas время saat 时间 時間 時刻 시간")
TIME = CLOCK | vocabulary(
    "date dates datetime timestamp ts dt ds unix unixtime epoch datum data fecha dato tarih tanggal ngày дата 日期 "
    "交易日期 日付 年月日 年月 날짜 일자 periode perioden periodo zeitraum yyyymm yyyymmdd dtyyyymmdd caldt datadate "
    "yearmonth"
)
SYMBOL = vocabulary(
    "symbol symbols sym ticker tic code isin cusip permno gvkey secid ric pair instrument symbole símbolo código "
    "codigo kürzel wkn тикер код 代码 股票代码 证券代码 コード 銘柄コード 종목코드"
)
ASSETS = vocabulary("name stock asset coin security")
SERIES = ASSETS | vocabulary(
    "id series entity country currency company firm fund market store item product sku station site sensor region "
    "state city geo location area slug 名称"
)
FIELDS = vocabulary(
    "open high low close adj adjusted last price volume vol bid ask mid vwap value return returns ret change dividends "
    "splits turnover amount spread settle oi nav qty o h l c v px"
)
UNITS = vocabulary(
    "usd eur gbp jpy chf cny inr unit units percent pct index shares count number dollars millions billions thousands "
    "kg g mg lb lbs km m cm mm mph s h kwh mwh mw kw w c f degc hpa ppm yyyy dd utc text"
)
TOTALS = vocabulary(
    "total totals grand subtotal sum average mean summe gesamt insgesamt totale totaal razem toplam итого всего "
    "合计 总计 合計"
)
BIRTH = vocabulary(
    "birth birthdate birthday dob born geburtsdatum geburtstag geburtsjahr naissance nacimiento nascimento nascita "
    "geboortedatum рождения 出生日期 生年月日"
)
DEMAND = vocabulary(
    "sales revenue revenues demand turnover orders sold consumption load usage passengers visitors visits views "
    "pageviews traffic bookings rides trips rentals rented calls tickets admissions arrivals shipments production "
    "cnt count umsatz absatz ventas vendas ventes vendite 销量 销售额 売上"
)
QUANTITIES = vocabulary("quantity qty units menge cantidad")
AMOUNTS = QUANTITIES | vocabulary("amount total spend profit")
STEPS = vocabulary("d day w wk week m month t period step")
_CODES = vocabulary("id uuid key code zip zipcode postcode sku upc ean no nr number")
CURRENCIES = frozenset(
    code.upper()
    for code in vocabulary(
        "usd eur gbp jpy chf cad aud nzd cny rmb hkd sgd inr krw brl mxn rub try zar sek nok dkk pln czk huf ron ils "
        "idr myr php thb twd vnd aed sar"
    )
)


def has_word(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_of(name))


def only_words(name: str, words: frozenset[str]) -> bool:
    return bool(words_of(name)) and words.issuperset(words_of(name))


def names_code(name: str) -> bool:
    """Tells whether a column's name, such as `Row ID` or `Postal Code`, says that its numbers are mere labels."""
    words = words_of(name)
    return bool(words) and words[-1] in _CODES and words != ("number",)


def part_named(name: str) -> str | None:
    """The key of `PARTS` that a column's name stands for, such as `hour` for `Hour of day`."""
    words = words_of(name)
    if not words or len(words) > 3:
        return None
    leading = len(words) == 1 or words[1] in ("of", "ending", "number", "no", "name")
    if not leading and words[-2] not in ("date", "fiscal", "calendar", "obs", "ref", "reference", "start"):
        return None
    return next((part for part, known in PARTS.items() if words[0 if leading else -1] in known), None)


def names_time(name: str) -> bool:
    name = name.partition("\\")[0]  # A corner such as geo\time names the rows first.
    return has_word(name, TIME) or part_named(name) is not None
