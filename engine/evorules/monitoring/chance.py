"""Whether two sets of counts differ by more than chance. Both are samples: the training rows too."""

import math
from collections.abc import Sequence
from itertools import accumulate

Counted = Sequence[float]


def psi(then: Counted, now: Counted) -> float:
    """The population stability index. A bin that is empty on one side has half a row there, or the other's share."""
    total, then_rows, now_rows = 0.0, sum(then), sum(now)
    for first, second in zip(then, now, strict=True):
        before = first / then_rows or min(0.5 / then_rows, second / now_rows)
        after = second / now_rows or min(0.5 / now_rows, before)
        total += (after - before) * math.log(after / before) if before else 0.0
    return total


def of_any_change(then: Counted, now: Counted) -> float:
    """The p-value of the G-test, by Wilson and Hilferty's cube root."""
    rows, statistic, bins = sum(then) + sum(now), 0.0, 0
    shares = sum(then) / rows, sum(now) / rows
    for pair in zip(then, now, strict=True):
        bins += any(pair)
        statistic += 2 * sum(
            own * math.log(own / share / sum(pair)) for own, share in zip(pair, shares, strict=True) if own
        )
    if bins < 2:
        return 1.0
    variance = 2 / (9 * (bins - 1))
    return _upper_tail((math.cbrt(statistic / (bins - 1)) - 1 + variance) / math.sqrt(variance))


def of_a_shift(then: Counted, now: Counted) -> float:
    """The p-value of the rank-sum test on ordered bins, which sees a shift in far fewer rows than the G-test.

    It is 1 where most rows are tied, as the normal curve then fits badly.
    """
    both = [first + second for first, second in zip(then, now, strict=True)]
    rows = sum(both)
    if not (sum(then) and sum(now)) or max(both) > rows / 2:
        return 1.0
    ranks = [end - own / 2 - rows / 2 for end, own in zip(accumulate(both), both, strict=True)]
    variance = (
        sum(own * rank**2 for own, rank in zip(both, ranks, strict=True)) * sum(then) * sum(now) / rows / (rows - 1)
    )
    return 2 * _upper_tail(abs(sum(own * rank for own, rank in zip(now, ranks, strict=True))) / math.sqrt(variance))


def of_another_share(then: float, then_rows: int, now: float, now_rows: int) -> float:
    """Tests whether two shares differ. Yates's half a row of slack keeps one rare row from being a change."""
    excess = now - (then + now) * now_rows / (then_rows + now_rows)
    slack = math.copysign(min(abs(excess), 0.5), excess)
    return of_any_change([then + slack, then_rows - then - slack], [now - slack, now_rows - now + slack])


def cohens_h(before: float, after: float) -> float:
    """How far apart two shares are: 0.1 is the step from 50% to 55%, or from 1% to 2.2%."""
    return 2 * abs(math.asin(math.sqrt(after)) - math.asin(math.sqrt(before)))


def _upper_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2
