"""A spreadsheet cell's text as it is shown: 50% and not 0.5, 9:30 and not 09:30:00."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

_TOKEN = re.compile(
    r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|AM/PM|上午/下午|[#0?]+ [#0?]+/[#0?\d]+|[#0?.][#0?.,]*(?:E[+-]0+)?'
    r"|y+|m+|d+|h+|s+|.",
    re.IGNORECASE,
)
_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")  # how the XML holds a control character
_LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}  # shown as the reader's country writes them
_DAY_ZERO = datetime(1899, 12, 30)


def shown(value: object, code: str) -> str:
    """`code` is the cell's number format, such as `0.0%` or `m"月"d"日"`."""
    if isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value) if "_x" in value else value
    if isinstance(value, bool):
        return str(value).upper()
    sections = _LOCAL_DATES.get(code, code).split(";")  # for positive numbers, negative ones and zero
    if not isinstance(value, int | float):
        assert isinstance(value, date | time | timedelta)
        return _moment(value, _TOKEN.findall(sections[0]))
    section = 1 if value < 0 and sections[1:] else 2 if value == 0 and sections[2:] else 0
    return "-" * (value < 0 and not section) + _number(abs(value), _TOKEN.findall(sections[section]))


def _number(value: float, tokens: list[str]) -> str:
    number = Decimal(f"{value:.15g}") * 100 ** tokens.count("%")
    places = [at for at, token in enumerate(tokens) if token[0] in "#0?." and token != "."]
    parts = [f"{number:f}" if token.lower() in ("general", "@") else _literal(token) for token in tokens]
    if len(places) == 1:
        parts[places[0]] = _digits(number, tokens[places[0]])
    elif places:  # groups of digits, as in a telephone number
        digits = f"{number:.0f}".zfill(sum(tokens[at].count("0") for at in places))
        for at in reversed(places):
            cut = 0 if at == places[0] else -len(tokens[at])
            digits, parts[at] = digits[:cut], digits[cut:]
    return "".join(parts).strip()


def _digits(number: Decimal, code: str) -> str:
    if "/" in code:
        whole, rest = divmod(Fraction(number).limit_denominator(10 ** len(code.partition("/")[2]) - 1), 1)
        return " ".join(str(each) for each in (whole, rest) if each) or "0"
    mantissa, scientific, _ = code.upper().partition("E")
    whole_code, _, decimals = mantissa.rstrip(",").partition(".")
    if scientific:
        return f"{float(number):.{len(decimals)}E}"
    number = number.scaleb(len(decimals) - 3 * (len(mantissa) - len(mantissa.rstrip(","))))
    units, fraction = divmod(int(number.to_integral_value(ROUND_HALF_UP)), 10 ** len(decimals))
    before = f"{units:,}" if "," in whole_code else str(units or "").zfill(whole_code.count("0"))
    after = str(fraction).zfill(len(decimals)).rstrip("0").ljust(decimals.count("0"), "0")
    return f"{before}.{after}" if after else before


def _moment(value: date | time | timedelta, tokens: list[str]) -> str:
    if isinstance(value, time):
        value = datetime.combine(_DAY_ZERO, value)
    moment = _DAY_ZERO + value if isinstance(value, timedelta) else datetime(*value.timetuple()[:6])
    codes = [token.lower() for token in tokens]
    units = {at: code.strip("[")[0] for at, code in enumerate(codes) if re.fullmatch(r"y+|m+|d+|\[?h+\]?|s+", code)}
    order = "".join(units.values())
    hour = (moment.hour % 12 or 12) if {"am/pm", "上午/下午"} & set(codes) else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    names = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
    parts = [
        moment.strftime(names[code]) if code in names else _literal(token)
        for token, code in zip(tokens, codes, strict=True)
    ]
    for nth, (at, unit) in enumerate(units.items()):
        if codes[at][0] == "[":
            parts[at] = str((moment - _DAY_ZERO) // timedelta(hours=1))
        elif codes[at] not in names and unit != "y":
            minutes = unit == "m" and (order[nth - 1 : nth] == "h" or order[nth + 1 : nth + 2] == "s")
            parts[at] = str(moment.minute if minutes else numbers[unit]).zfill(len(codes[at]))
    return "".join(parts).replace("上午/下午", "上午" if moment.hour < 12 else "下午").strip()


def _literal(token: str) -> str:
    if token[0] == "[":  # a colour or a condition, or a currency with its locale
        return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
    return "" if token[0] in "_*" else token.strip('"') if token[0] == '"' else token.removeprefix("\\")
