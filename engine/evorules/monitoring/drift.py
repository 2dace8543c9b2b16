"""The one comparison of some rows with a reference, for evaluate jobs and for live calls."""

import math
from collections import defaultdict
from collections.abc import Mapping

from evorules.monitoring import bins, chance
from evorules.monitoring.bins import Pair, Paired
from evorules.monitoring.counts import Counts
from evorules.monitoring.reference import Reference
from evorules.monitoring.report import Bin, Drift, Movement, Precision, RuleShift, Shift, Spread
from evorules.monitoring.selection import Selection, selection
from evorules.scoring.lowering import Program, Term

# In a large batch the slightest change is significant, and in a small one chance makes large ones. Drift is both.
_LEAST_PSI, _LEAST_H = 0.1, 0.1
_LEAST_FACTOR = 1.4  # on a small share. A true halving or doubling seldom looks like less
# How often each family of tests may raise a false alarm. Its members divide that among them.
_COLUMNS, _SCORE, _ANSWERS, _SHARES, _PRECISIONS = 0.007, 0.001, 0.01, 0.002, 0.002
_FOR_SHIFTS = 0.7  # the part of a column's rate that goes to the rank-sum test
_LEAST_PART = 1 / 3  # of the change in a rule's logarithmic coverage, for a column to be named as its cause


def measure_drift(program: Program, reference: Reference, now: Counts, tolerance: float = 1.0) -> Drift:
    """Compares the counts of `now`, which has at least one row, with the reference.

    `tolerance` multiplies the rate of false alarms.
    """
    known = [name for name in now.columns if name in reference.columns]
    columns = {
        name: _spread(bins.of_column(reference.columns[name], now.columns[name]), tolerance * _COLUMNS / len(known))
        for name in known
    }
    rate = tolerance * _SHARES / (1 + sum(map(len, (now.matched, now.overridden, now.bands, now.actual))))
    of_answers = tolerance * _ANSWERS / (len(now.predicted) if len(now.predicted) > 2 else 1)  # two tell the same
    is_selected = selection_in(reference, now) is not None

    def shifts(then: Mapping[str, int], own: Mapping[str, int], rate: float = rate) -> dict[str, Shift]:
        return {name: _shift(then[name], reference.rows, own[name], now.rows, rate) for name in own if name in then}

    coverage, terms = shifts(reference.matched, now.matched), defaultdict(list)
    for term in program.terms:
        terms[program.rule_ids[term.rule]].append(term)
    moves = {name: _score_move(program, terms[name][0], reference, now) for name in coverage}
    rules = {}
    for name, shift in coverage.items():
        moved = shift.drifted or any(columns[each].drifted for each in terms[name][0].tests if each in columns)
        cause = _cause(program, terms[name], reference, now, columns) if moved else None
        rules[name] = RuleShift(**dict(shift), score_change=own.change if (own := moves[name]) else None, column=cause)
    then_error, error = reference.expected_error, now.expected_error
    return Drift(
        columns=columns,
        unchecked=[name for name in now.columns if name not in known],
        score=_score(program, reference, now, tolerance * _SCORE),
        mean_score=_mean_score(program, list(filter(None, moves.values()))),
        expected_error=None if then_error is None or error is None else _change(then_error, error),
        rules=rules,
        overrides=shifts(reference.overridden, now.overridden),
        predicted=shifts(reference.predicted, now.predicted, of_answers),
        bands=shifts(reference.bands, now.bands),
        actual=_actual(reference.actual, now.actual, 0 if is_selected else rate),
        precision=_precisions(reference, now, tolerance * _PRECISIONS, is_selected=is_selected),
    )


def selection_in(reference: Reference | None, now: Counts) -> Selection | None:
    """Compares the labelled rows with all rows, and then with the reference, as the others may have been left out."""
    labelled = now.predicted_of_labelled
    return selection(now.predicted, labelled) or selection(reference.predicted if reference else {}, labelled)


def _change(before: float, after: float) -> Movement:
    return Movement(training=before, now=after, change=after - before)


def _shift(then: int, then_rows: int, now: int, now_rows: int, rate: float) -> Shift:
    before, after = then / then_rows, now / now_rows
    less, more = sorted((before, after) if before < 0.5 else (1 - before, 1 - after))
    is_material = chance.cohens_h(before, after) >= _LEAST_H or more > _LEAST_FACTOR * less
    drifted = is_material and chance.of_another_share(then, then_rows, now, now_rows) < rate
    return Shift(training=before, now=after, change=after - before, drifted=drifted)


def _has_drifted(pairs: list[Pair], ordered: int, rate: float) -> bool:
    """The first so many bins are `ordered`."""
    then, now = [pair.then for pair in pairs], [pair.now for pair in pairs]
    if not (sum(then) and sum(now)) or chance.psi(then, now) < _LEAST_PSI:
        return False
    has_shifted = chance.of_a_shift(then[:ordered], now[:ordered]) < rate * _FOR_SHIFTS
    return has_shifted or chance.of_any_change(then, now) < rate * (1 - _FOR_SHIFTS if ordered else 1)


def _spread(paired: Paired, rate: float) -> Spread:
    then, now = [pair.then for pair in paired.bins], [pair.now for pair in paired.bins]
    index, drifted = chance.psi(then, now), _has_drifted(paired.bins, len(paired.ordered), rate)
    # Where most numbers are 0, say, they would hide any change in the others.
    others = [pair for pair in paired.ordered if 2 * pair.then <= sum(then)]
    if not drifted and 1 < len(others) < len(paired.ordered):
        drifted = _has_drifted(others, len(others), rate / 4)
    then_rows, now_rows = sum(then), sum(now)

    def shares(pair: Pair) -> Bin:
        return Bin(text=pair.text, training=pair.then / then_rows, now=pair.now / now_rows)

    # A bin that grew tells more than the others' shrinking, but fewer missing values make every number's grow.
    def surprise(pair: Pair) -> float:
        change = pair.now / now_rows - pair.then / then_rows
        return abs(change) * 1.01 if paired.ordered and pair in paired.apart else change

    moved = max([*paired.bins, *paired.sides], key=surprise)
    return Spread(psi=index, drifted=drifted, moved=shares(moved), bins=list(map(shares, paired.bins)))


def _score(program: Program, reference: Reference, now: Counts, rate: float) -> Spread | None:
    if program.scale:
        return _spread(bins.of_scores(reference.scores, now.scores), rate) if reference.scores else None
    return _spread(bins.of_labels(reference.predicted, now.predicted), rate) if reference.predicted else None


def _mean_steps(counts: Counts, rule: str) -> float:
    return (counts.matched[rule] + counts.further_steps.get(rule, 0)) / counts.rows


def _score_move(program: Program, term: Term, reference: Reference, now: Counts) -> Movement | None:
    """What a rule adds to the mean score, which is a sum of such parts."""
    if (scale := program.scale) is None:
        return None
    worth = scale.score(term.points if term.label == scale.positive else -term.points)
    return _change(*(worth * _mean_steps(counts, program.rule_ids[term.rule]) for counts in (reference, now)))


def _mean_score(program: Program, moves: list[Movement]) -> Movement | None:
    if program.scale is None or len(moves) < len(program.rule_ids):
        return None
    start = program.scale.score(program.scale.start)
    return _change(start + sum(move.training for move in moves), start + sum(move.now for move in moves))


def _cause(
    program: Program, terms: list[Term], reference: Reference, now: Counts, columns: Mapping[str, Spread]
) -> str | None:
    """The column whose own conditions moved most in the way that the rule did. Of a feature, the input that drifted."""
    rule, least = program.rule_ids[terms[0].rule], 0.5 / max(reference.rows, now.rows)

    def growth(before: float, after: float) -> float:
        return math.log((after + least) / (before + least))

    def passing(counts: Counts, name: str) -> float:
        return sum(counts.columns[name].passing(term.tests[name]) for term in terms) / counts.rows

    whole = growth(_mean_steps(reference, rule), _mean_steps(now, rule))
    names = [name for name in terms[0].tests if name in columns] if whole else []
    parts = {name: growth(passing(reference, name), passing(now, name)) / whole for name in names}
    name = max(parts, key=parts.__getitem__, default=None)
    if name is None or parts[name] < _LEAST_PART:
        return None
    return max(moved_inputs(program, name, columns), key=lambda each: columns[each].psi, default=name)


def moved_inputs(program: Program, name: str, columns: Mapping[str, Spread]) -> list[str]:
    """Returns the inputs of a feature that have drifted. A raw column has none."""
    inputs = next((feature.of for feature in program.features if feature.name == name), ())
    return [each for each in inputs if each in columns and columns[each].drifted]


def _actual(then: Mapping[str, int], now: Mapping[str, int], rate: float) -> dict[str, Shift] | None:
    then_rows, rows = sum(then.values()), sum(now.values())
    if not (then_rows and rows):
        return None
    return {label: _shift(then.get(label, 0), then_rows, own, rows, rate) for label, own in now.items()}


def _precisions(reference: Reference, now: Counts, rate: float, *, is_selected: bool) -> dict[str, Precision]:
    """A rule has decayed if its rows have its label less often than their scores lead one to expect.

    That holds however the labelled rows were chosen by score. Rules without probabilities are held to their precision
    in training, unless the rows were chosen.
    """
    found = {}
    for rule, rows in now.labelled.items():
        if not (rows and (then_rows := reference.labelled.get(rule))):
            continue
        before, after = reference.correct[rule] / then_rows, now.correct[rule] / rows
        if (expected := now.expected_precision(rule)) is None:
            bar = 0 if is_selected else before
        else:  # an older reference lacks what was expected, so the lower of the two figures is the bar
            bar = _corrected(expected, before, reference.expected_precisions.get(rule, max(expected, before)))
        alike = max(min(then_rows, round(reference.rows * rows / now.rows)), 1)  # the training rows that are like these
        # A rule was chosen for how well it did on the training rows, so it is expected to do somewhat worse.
        fair = max(bar * alike - math.sqrt(bar * (1 - bar) * alike + 1), 0)
        fell = (
            after < fair / alike
            and chance.cohens_h(fair / alike, after) >= _LEAST_H
            and chance.of_another_share(fair, alike, now.correct[rule], rows) / 2 < rate / len(now.labelled)
        )
        found[rule] = Precision(**dict(_change(before, after)), drifted=fell, expected=expected)
    return found


def _corrected(expected: float, seen_then: float, expected_then: float) -> float:
    """Returns an expected share with its odds moved by as much as the scores were off in training."""
    odds = expected * seen_then * (1 - expected_then), (1 - expected) * (1 - seen_then) * expected_then
    return odds[0] / sum(odds) if sum(odds) else min(expected, seen_then)
