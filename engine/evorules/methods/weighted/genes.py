"""Kernels for single conditions: their rows, their price, and the best one that a histogram offers."""

import numpy as np

from evorules.arrays import Bins, Bitset, Flags, Floats, Indices
from evorules.methods.bitsets import lowest_bit, popcount
from evorules.methods.jit import kernel
from evorules.methods.weighted.residuals import Packed, Residuals, gradient_of, hessian_of
from evorules.methods.weighted.space import Offsets, Space


@kernel
def gene_rows(bins: Bins, accepted: Flags, out: Bitset) -> None:
    """Sets the bits of the rows whose bin, in one column, is accepted."""
    for word in range(len(out)):
        block, bits = bins[64 * word : 64 * word + 64], np.uint64(0)
        for at in range(len(block)):
            bits |= np.uint64(accepted[block[at]]) << np.uint64(at)
        out[word] = bits


@kernel
def histogram(by_row: Bins, offsets: Offsets, packed: Packed, matched: Bitset, whole: Packed, out: Packed) -> None:
    """Sums the matched rows into their bins. If `whole` has the sums of all rows, the smaller side is read."""
    count = 0
    for bits in matched:
        count += popcount(bits)
    subtract = len(whole) > 0 and 2 * count > len(packed)
    for at in range(len(out)):
        out[at] = whole[at] if subtract else 0
    for word in range(len(matched)):
        bits = ~matched[word] if subtract else matched[word]
        while bits:
            row = np.uint64(64 * word + lowest_bit(bits))
            if row >= np.uint64(len(packed)):
                break
            bits &= bits - np.uint64(1)
            entry = -packed[row] if subtract else packed[row]
            for column in range(by_row.shape[1]):
                out[offsets[column] + np.uint64(by_row[row, column])] += entry


@kernel
def gain(packed: int, unit: float, gradient: float, hessian: float, l2: float, exact: bool) -> float:
    """Returns the deviance that a rule would save whose rows' residuals add up to `packed`.

    It is negative if those rows speak against the label. Unless `exact`, it is a Newton estimate in which the label's
    base moves too.
    """
    matched = gradient_of(packed) * unit
    if exact:
        return 2 * matched
    weight = hessian_of(packed) * unit
    share = weight / hessian
    excess = matched - share * gradient
    return excess * abs(excess) / (weight * (1 - share) + l2)


@kernel
def rule_price(space: Space, columns: Indices, accepted: Flags, noise: float, length_price: float) -> float:
    """Returns the price of a rule's conditions, where chance gains are `noise` times their usual size."""
    price, size = 0.0, 0
    for slot in range(len(columns)):
        column = columns[slot]
        if column < 0:
            continue
        start, last, inside, outside = int(space.offsets[column]), int(space.offsets[column + 1]) - 1, 0, 0
        for at in range(last - start):
            inside += space.filled[start + at] and accepted[slot, at]
            outside += space.filled[start + at] and not accepted[slot, at]
        if space.filled[last] and accepted[slot, last - start] and inside:
            price += space.missing_prices[column]
        listed = 0 if space.is_number[column] else min(inside, outside)
        price += space.prices[start + listed] + length_price * (size > 0)
        size += 1
    return noise * price + size * space.floor


@kernel
def best_gene(space: Space, res: Residuals, sums: Packed, columns: Indices, accepted: Flags) -> tuple[int, float]:
    """Finds the best condition to add to a rule's `columns`. Returns its column, and its gain less its price.

    `sums` is the histogram of the rule's rows. The condition's bins are written to `accepted`.
    The column is -1 where no condition splits the rows.
    """
    best_column, best, side = -1, -np.inf, min(res.label, 1)
    for column in range(len(space.is_number)):
        used = False
        for other in columns:
            used |= other == column and not space.is_number[column]
        if used:
            continue
        start, end = int(space.offsets[column]), int(space.offsets[column + 1])
        missing_price = res.noise * space.missing_prices[column]
        if space.is_number[column]:
            price, allowed = res.noise * space.prices[start], space.allowed[column, side]
            found = best_threshold(res, sums[start:end], allowed, missing_price, best + price, accepted) - price
        else:
            prices = space.prices[start:end]
            found = best_categories(res, sums[start:end], prices, missing_price, space.smoothing, best, accepted)
        if found > best + 1e-9:
            best_column, best = column, found
    return best_column, best


@kernel
def best_threshold(
    res: Residuals, sums: Packed, allowed: Flags, missing_price: float, to_beat: float, accepted: Flags
) -> float:
    """Returns the highest gain of one threshold, with or without missing values, or of a test for being missing.

    `allowed` has a flag for `<=` and one for `>`. At an infinite `missing_price`, being missing is not tested.
    `accepted` is written only if the gain is above `to_beat`.
    """
    unit, gradient, hessian, l2, exact = res.unit, res.gradient, res.hessian, res.l2, res.exact
    bins, missing, present = len(sums) - 1, sums[-1] if missing_price < np.inf else 0, 0
    for at in range(bins):
        present += sums[at]
    best, best_cut, best_above, best_missing = -np.inf, 0, False, False
    if missing and present:
        # A cut below the first bin: above it are all values, and the other side has only the missing ones.
        of_present = gain(present, unit, gradient, hessian, l2, exact)
        of_missing = gain(missing, unit, gradient, hessian, l2, exact)
        best, best_cut = max(of_present, of_missing), -1
        best_above, best_missing = of_present > of_missing, of_present <= of_missing
    below, may_fall, may_rise = 0, allowed[0], allowed[1]
    for cut in range(bins - 1):
        below += sums[cut]
        if sums[cut] == 0 or below == present:
            continue
        for above in (False, True):
            if not (may_rise if above else may_fall):
                continue
            side = present - below if above else below
            found = gain(side, unit, gradient, hessian, l2, exact)
            if found > best:
                best, best_cut, best_above, best_missing = found, cut, above, False
            if missing:
                found = gain(side + missing, unit, gradient, hessian, l2, exact) - missing_price
                if found > best:
                    best, best_cut, best_above, best_missing = found, cut, above, True
    if best > to_beat + 1e-9:
        for at in range(bins):
            accepted[at] = (at > best_cut) == best_above
        accepted[bins] = best_missing
    return best


@kernel
def best_categories(
    res: Residuals,
    sums: Packed,
    prices: Floats,
    missing_price: float,
    smoothing: float,
    to_beat: float,
    accepted: Flags,
) -> float:
    """Returns the highest gain less price of a set of the top-ranked categories, with or without missing values.

    Categories without rows join the larger side, which is the one not listed. `accepted` is written only if
    the result is above `to_beat`.
    """
    unit, gradient, hessian, l2, exact = res.unit, res.gradient, res.hessian, res.l2, res.exact
    bins, missing, total = len(sums) - 1, sums[-1] if missing_price < np.inf else 0, 0
    for entry in sums:
        total += entry
    mean = gradient_of(total) / max(hessian_of(total), 1)
    order, keys, present = np.empty(bins, np.int64), np.empty(bins), 0
    for at in range(bins):
        if sums[at]:
            pull, weight = gradient_of(sums[at]), hessian_of(sums[at])
            keys[at] = pull if exact else (pull - mean * weight) / (weight + smoothing * res.noise / unit)
            order[present] = at
            present += 1
    _sort_falling(order[:present], keys)
    best, best_count, best_missing, inside = -np.inf, 0, False, 0
    for count in range(present + 1):
        inside += sums[order[count - 1]] if count else 0
        price = res.noise * prices[min(count, present - count)]
        if count and (missing or count < present):
            found = gain(inside, unit, gradient, hessian, l2, exact) - price
            if found > best:
                best, best_count, best_missing = found, count, False
        if missing and count < present:
            found = gain(inside + missing, unit, gradient, hessian, l2, exact) - price - missing_price * (count > 0)
            if found > best:
                best, best_count, best_missing = found, count, True
    if best > to_beat + 1e-9:
        for at in range(bins):
            accepted[at] = 2 * best_count > present
        for rank in range(present):
            accepted[order[rank]] = rank < best_count
        accepted[bins] = best_missing
    return best


@kernel
def _sort_falling(order: Indices, keys: Floats) -> None:
    """Sorts `order` in place by falling `keys`.

    On the usual handful of categories, this Shell sort is several times as fast as numba's argsort.
    """
    gap = len(order)
    while gap > 1:
        gap = gap // 3 if gap > 5 else 1
        for at in range(gap, len(order)):
            item, to = order[at], at
            while to >= gap and keys[order[to - gap]] < keys[item]:
                order[to] = order[to - gap]
                to -= gap
            order[to] = item
