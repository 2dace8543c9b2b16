"""What an edited or derived model keeps of its parent's reference."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

from evorules.evaluation.patterns import tests_key
from evorules.monitoring.reference import Reference, answer_counts
from evorules.rules.rule_set import RuleSet
from evorules.scoring.lowering import Program, lower
from evorules.scoring.typical import without_rare_fills
from evorules.tables.values.columns import CategorySpec


def inherited(reference: Reference | None, parent: RuleSet, child: RuleSet) -> Reference | None:
    """Returns the part of a parent's reference that is true of the child on the same rows, or None if none is.

    Columns stay, and so do the rules whose conditions do, under any id. If all of the child's are such, its scores,
    labels and bands are worked out anew. After a new override, whose rows are not known, only the scores are.
    """
    if reference is None:
        return None
    old, new = lower(without_rare_fills(parent)), lower(without_rare_fills(child))
    alike = _meanings(old).items() & _meanings(new).items()
    shared = {name for name, _ in alike}
    kept: dict[str, Any] = {
        "columns": {name: own for name, own in reference.columns.items() if name in shared},
        **_rules(reference, old, new, shared, parent.target == child.target),
        **_answers(reference, parent, child, old, new),
    }
    if not any(kept.values()):
        return None
    if parent.target == child.target and set(parent.labels) == set(child.labels):
        kept |= {"actual": reference.actual, "by_label": reference.by_label.within(shared)}
    positive = child.positive or (reference.positive if reference.positive in child.labels else None)
    return Reference(rows=reference.rows, positive=positive, **kept)


def _meanings(program: Program) -> dict[str, Hashable]:
    """Returns, for each column and feature, what must stay the same for its counts to hold."""
    inputs = {
        spec.name: frozenset(spec.values) if isinstance(spec, CategorySpec) else spec.type for spec in program.inputs
    }
    return {**inputs, **{feature.name: feature for feature in program.features}}


def _rule_keys(program: Program) -> list[Hashable]:
    steps: list[list[Hashable]] = [[] for _ in program.rule_ids]
    for term in program.terms:
        steps[term.rule].append(tests_key(term.tests))
    return [tuple(own) for own in steps]


def _rules(reference: Reference, old: Program, new: Program, shared: set[str], same_target: bool) -> dict[str, Any]:
    old_keys, new_keys = _rule_keys(old), _rule_keys(new)
    position = {key: at for at, key in enumerate(old_keys)}
    same_rows, same_precision = {}, {}
    for at, key in enumerate(new_keys):
        term = new.terms[new.first_terms[at]]
        if (was := position.get(key)) is None or not shared.issuperset(term.tests):
            continue
        same_rows[new.rule_ids[at]] = old.rule_ids[was]
        # In an ordered list, a rule counts only for the rows that those before it leave.
        same_turn = set(old_keys[:was] if old.exclusive else ()) == set(new_keys[:at] if new.exclusive else ())
        if same_target and same_turn and new.labels[term.label] == old.labels[old.terms[old.first_terms[was]].label]:
            same_precision[new.rule_ids[at]] = old.rule_ids[was]

    def renamed(counts: Mapping[str, int], names: Mapping[str, str]) -> dict[str, int]:
        return {name: counts[was] for name, was in names.items() if was in counts}

    return {
        "matched": renamed(reference.matched, same_rows),
        "further_steps": renamed(reference.further_steps, same_rows),
        "labelled": renamed(reference.labelled, same_precision),
        "correct": renamed(reference.correct, same_precision),
    }


def _answers(reference: Reference, parent: RuleSet, child: RuleSet, old: Program, new: Program) -> dict[str, Any]:
    """Returns the counts of the scores, labels, bands and overrides, as far as the patterns tell them for the child."""
    if not reference.patterns:
        return {"predicted": reference.predicted} if _deciding(old) == _deciding(new) else {}
    if not (patterns := reference.patterns.under(parent, child)):
        return {}
    # The parent's own counts are exact, even where patterns were merged.
    before = {tests_key(each.tests): reference.overridden.get(each.id) for each in old.rulings}
    counted = (each for each in new.rulings if each.id not in patterns.uncounted)
    overridden = {each.id: rows for each in counted if (rows := before.get(tests_key(each.tests))) is not None}
    return {"patterns": patterns, "overridden": overridden} | answer_counts(patterns, child, reference.rows)


def _deciding(program: Program) -> object:
    """Returns all that a record's label depends on, to be compared between two models."""
    rulings = [(ruling.label, ruling.tests) for ruling in program.rulings]
    totals = [replace(total, offset=0) for total in program.totals]
    return _meanings(program), program.terms, totals, rulings, program.exclusive, program.fallback
