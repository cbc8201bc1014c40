"""A plan's numbers, dates and periods in English."""

from calendar import monthrange

from kbqa.terms import date_key

# Not the calendar module's names, which follow the locale.
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


def numeral(number: float) -> str:
    return str(int(number)) if float(number).is_integer() and abs(number) <= 2**53 else repr(number)


def period(start: int, until: int | None) -> tuple[str, str]:
    """The preposition for a moment or a period, and its shortest name."""
    year, rest = divmod(start, 10**10)
    month, day, time = rest // 10**8, rest // 10**6 % 100, rest % 10**6
    if not 1 <= month <= 12:
        return "on", str(start) if until is None else f"{start} up to {until}"
    name = f"{day} {_MONTHS[month - 1]} {year}"
    if time:
        name += f" at {time // 10**4:02}:{time // 100 % 100:02}:{time % 100:02}"
    if until is None:
        return "on", name
    next_month = date_key(year + month // 12, month % 12 + 1)
    last_day = day == monthrange(2000 + year % 400, month)[1]
    if not time and (until == date_key(year, month, day + 1) or (last_day and until == next_month)):
        return "on", name
    if start == date_key(year, month) and until in (next_month, date_key(year, month + 1)):
        return "in", f"{_MONTHS[month - 1]} {year}"
    last_year = until // 10**10 - 1
    if start == date_key(year) and until == date_key(last_year + 1):
        return "in", str(year) if last_year == year else f"the years {year} to {last_year}"
    return "in", f"the period from {name} up to but not including {period(until, None)[1]}"
