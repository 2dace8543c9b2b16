"""Numbers as a reader would write them."""

from evorules.rules.phrases import number_text

UNDEFINED = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"


def exact(number: float) -> str:
    """Returns every digit, as it is a threshold or a weight, and what is printed is what runs."""
    return number_text(number).replace("-", MINUS)


def percent(share: float | None, digits: int = 1) -> str:
    """A share that is neither none nor all is never rounded to one of them."""
    if share is None:
        return UNDEFINED
    least = 10.0 ** -(digits + 2)
    if 1e-12 < share <= least / 2:
        return f"<{least:.{digits}%}"
    return f">{1 - least:.{digits}%}" if 1 - least / 2 <= share < 1 - 1e-12 else f"{share:.{digits}%}"


def fixed(number: float | None, digits: int = 3) -> str:
    return UNDEFINED if number is None else f"{number:z,.{digits}f}".replace("-", MINUS)


def amount(number: float) -> str:
    """Writes a count, a sum of weights or the end of a range. Four digits stay together, as they may be a year."""
    is_whole = number == int(number) or abs(number) >= 100_000
    text = f"{number:,.0f}" if is_whole and abs(number) < 1e18 else f"{number:,.6g}"
    return (text.replace(",", "") if abs(number) < 10_000 else text).replace("-", MINUS)


def span(lowest: int | None, highest: int | None) -> str:
    """Writes a range of whole numbers, with None for an open end."""
    if lowest is None or highest is None:
        return f"up to {exact(highest or 0)}" if lowest is None else f"from {exact(lowest)}"
    return (
        f"{exact(lowest)} to {exact(highest)}"
        if lowest < highest
        else exact(lowest)
        if lowest == highest
        else UNDEFINED
    )


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def times(lift: float | None) -> str:
    return UNDEFINED if lift is None else f"{fixed(lift, 1)}\N{MULTIPLICATION SIGN}"
