"""Drift in words: what moved, what that did to the answers, and what could not be checked."""

from collections.abc import Iterator, Mapping, Sequence

from evorules.monitoring.drift import moved_inputs
from evorules.monitoring.reference import Reference
from evorules.monitoring.report import Drift, Shift, Spread
from evorules.remedies import Remedy
from evorules.scoring.lowering import Program
from evorules.warnings import DataWarning

_MOST_NAMED = 5


def drift_warnings(program: Program, drift: Drift) -> list[DataWarning]:
    """Returns a warning for each column that drifted, one for the answers, and one for each rule that decayed."""
    found = []
    for name, spread in sorted(drift.columns.items(), key=lambda pair: -pair[1].psi):
        if spread.drifted and not moved_inputs(program, name, drift.columns):
            rules = [rule for rule, shift in drift.rules.items() if shift.column == name]
            fact = f"{_moved(name, spread)}.{_effect(drift, rules)}"
            figures = {"psi": spread.psi, "training": spread.moved.training, "now": spread.moved.now}
            found.append(DataWarning.of("drift", fact, column=name, **figures))
    if fact := " ".join(_answers(program, drift)):
        found.append(DataWarning.of("drift", fact))
    for rule, shift in drift.precision.items():
        if shift.drifted:
            change = _went(shift)
            if shift.expected is not None:
                change = (
                    f"is {_percent(shift.now)}, where its rows' scores lead one to expect {_percent(shift.expected)}"
                )
            fact = f"The precision of rule {rule!r} {change}. Consider training again."
            found.append(DataWarning.of("rule_decayed", fact, training=shift.training, now=shift.now))
    return found


def reference_warnings(program: Program, reference: Reference | None, remedy: Remedy) -> list[DataWarning]:
    """Warns of what the reference lacks, so that a comparison which was not made never reads as an all clear."""
    if reference is None:
        fact = "Drift was not checked: the model has no reference, which is a count of the rows that it was made for."
        return [DataWarning.of("no_reference", fact, remedy)]
    names = [each.name for each in (*program.inputs, *program.features) if getattr(each, "type", None) != "date"]
    lacking = {
        "column": [name for name in names if name not in reference.columns],
        "rule": [rule for rule in program.rule_ids if rule not in reference.matched],
        "override": [ruling.id for ruling in program.rulings if ruling.id not in reference.overridden],
    }
    parts = [f"the {kind}{'s' * (len(own) > 1)} {_some(list(map(repr, own)))}" for kind, own in lacking.items() if own]
    parts += ["the spread of the score"] * bool(program.scale and not reference.scores)
    parts += ["the shares of the answers"] * (not reference.predicted or bool(program.bands and not reference.bands))
    if not parts:
        return []
    fact = f"Drift was checked only in part. The model's reference has no counts for {'; '.join(parts)}."
    return [DataWarning.of("partial_reference", fact, remedy)]


def _answers(program: Program, drift: Drift) -> Iterator[str]:
    # Of two labels, one tells all.
    told = program.labels if program.positive is None or len(program.labels) > 2 else [program.labels[program.positive]]
    kinds: dict[str, Mapping[str, Shift]] = {
        "the band": dict(reversed(drift.bands.items())),
        "predictions of": {label: shift for label, shift in drift.predicted.items() if label in told},
        "rows labelled": {
            label: shift
            for label, shift in (drift.actual or {}).items()
            if label in told or label not in program.labels
        },
        "override": drift.overrides,
        "rule": dict(sorted(drift.rules.items(), key=lambda pair: -abs(pair[1].change))),
    }
    moved = [
        f"{kind} {name!r} {_went(shift)}"
        for kind, shifts in kinds.items()
        for name, shift in shifts.items()
        if shift.drifted
    ]
    if moved:
        yield f"Shares of the rows have moved since training: {_some(moved)}."
    elif drift.score and drift.score.drifted:
        subject = "The probability" if program.scale else "The label"
        yield f"{subject} {_now(drift.score)}."
    else:
        return
    yield from _blame(drift)


def _blame(drift: Drift) -> Iterator[str]:
    if (mean := drift.mean_score) and mean.change:
        parts = {rule: (shift.score_change or 0) / mean.change for rule, shift in drift.rules.items()}
        rule, way = max(parts, key=parts.__getitem__), "rise" if mean.change > 0 else "fall"
        part = f"{parts[rule]:.0%} of" if parts[rule] < 0.995 else "all of"
        lead = f"The mean score went from {mean.training:.4g} to {mean.now:.4g}, and {part} that {way} is rule {rule!r}"
    elif drift.rules:
        rule = max(drift.rules, key=lambda each: (drift.rules[each].drifted, abs(drift.rules[each].change)))
        lead = f"Rule {rule!r} moved most"
    else:
        return
    if not (drift.rules[rule].drifted or drift.rules[rule].column):
        return
    if (column := drift.rules[rule].column) is None:
        yield f"{lead}."
    elif drift.columns[column].drifted:
        yield f"{lead}, because {_moved(column, drift.columns[column])}."
    else:
        yield f"{lead}, through {column!r}."


def _effect(drift: Drift, rules: Sequence[str]) -> str:
    if not rules:
        return ""
    named = f"rule{'s' * (len(rules) > 1)} {_some(list(map(repr, rules)))}"
    changes = [change for rule in rules if (change := drift.rules[rule].score_change) is not None]
    return f" Through {named}, the mean score moved by {sum(changes):+.3g}." if changes else f" That moved {named}."


def _moved(name: str, spread: Spread) -> str:
    return f"{name!r} {_now(spread)}"


def _now(spread: Spread) -> str:
    moved = spread.moved
    return f"is now {moved.text} in {_percent(moved.now)} of the rows ({_percent(moved.training)} in training)"


def _went(shift: Shift) -> str:
    return f"{'rose' if shift.change > 0 else 'fell'} from {_percent(shift.training)} to {_percent(shift.now)}"


def _percent(share: float) -> str:
    digits = 0 if 0.05 <= share <= 0.99 or share in (0, 1) else 2 if share < 0.005 else 1
    return f"{share:.{digits}%}"


def _some(texts: Sequence[str]) -> str:
    more = len(texts) - _MOST_NAMED
    return ", ".join(texts[:_MOST_NAMED]) + (f", and {more:,} more" if more > 0 else "")
