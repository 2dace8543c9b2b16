"""Builds a scorecard rule by rule, then revises it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evorules.methods.binning import BinnedTable
from evorules.methods.method import Method
from evorules.methods.weighted.building import Builder
from evorules.methods.weighted.candidates import Candidate
from evorules.methods.weighted.checklist import as_checklist
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.prices import Prices
from evorules.methods.weighted.scorecard import Scorecard, Sheet
from evorules.methods.weighted.search import binning_for
from evorules.methods.weighted.starting import given_candidates
from evorules.methods.weighted.tuning import TUNING, Tuning
from evorules.methods.weighted.writing import write_rule_set
from evorules.progress import Progress, Step
from evorules.rules.rule_set import RuleSet


def learn(
    table: BinnedTable, params: WeightedParams, rng: np.random.Generator, progress: Progress, tuning: Tuning = TUNING
) -> RuleSet:
    prices = Prices(table, params, tuning)
    table, card = choose_rules(prices, given_candidates(prices), rng, progress)
    rule_set = write_rule_set(table, card, params)
    if params.max_points and len(table.labels) == 2:
        rule_set = as_checklist(rule_set, table.examples, params.max_points, table.examples.given.locked)
    progress(Step(1.0))
    return rule_set


def choose_rules(
    prices: Prices, given: Sequence[Candidate], rng: np.random.Generator, progress: Progress
) -> tuple[BinnedTable, Scorecard]:
    """The scorecard that grows from the `given` rules, and the table with the features that were evolved for it."""
    table, labels = prices.table, len(prices.table.labels)
    if labels == 1 or not table.columns:
        return table, Scorecard.fitted(Sheet.of(table.y, table.weights, given), prices.restraint(1.0))
    most = prices.params.max_rules or max(5 * labels, len(given))
    if labels > prices.tuning.many_labels:
        return table, _label_by_label(prices, given, most, rng, progress)
    builder = Builder(prices, given, range(labels), most, rng, progress)
    builder.grow(wary=True)
    builder.revise_while_it_pays()
    builder.restrain()
    builder.polish()
    builder.merge()
    builder.prune()
    builder.grow()
    builder.merge()
    builder.drop_asides()
    builder.outdo_chance()
    builder.turn()
    builder.discount()
    return builder.search.table, builder.card


def _label_by_label(
    prices: Prices, given: Sequence[Candidate], most: int, rng: np.random.Generator, progress: Progress
) -> Scorecard:
    """Seeks each label's rules against all other rows, then fits them together and drops those that do not pay."""
    table, labels = prices.table, len(prices.table.labels)
    tuning = replace(prices.tuning, most_paired_columns=0)  # each label's features would be columns for all others
    rules: list[Candidate] = []
    bases: list[float] = []
    weights: list[float] = []
    generations, explained = 0, 0.0

    def report(step: Step) -> None:
        nonlocal generations
        generations += bool(step.figures)
        figures = {name: (explained + step.figures[name]) / labels for name in step.figures if name != "rules"}
        figures |= {"rules": len(rules) + step.figures["rules"]} if figures else {}
        progress(Step((len(bases) + step.done) / labels, generations, figures))

    for label, name in enumerate(table.labels):
        examples = replace(table.examples, labels=("", name), y=(table.y == label).astype(np.int32))
        own = Prices(replace(table, examples=examples), prices.params, tuning)
        start = [replace(rule, label=1) for rule in given if rule.label == label]
        builder = Builder(own, start, [1], max(-(-most // labels) + 1, len(start)), rng, report)
        builder.grow()
        builder.revise()
        builder.outdo_chance()
        card = builder.card
        rules += [replace(rule, label=label) for rule in card.rules]
        bases.append(card.bases[1] - card.bases[0])
        weights += card.weights.tolist()
        explained += 1 - card.deviance / own.deviance
    restraint = prices.restraint(1 - explained / labels)
    card = Scorecard.fitted(Sheet.of(table.y, table.weights, rules), restraint, np.array(bases + weights))
    while weak := _weak_rules(card, most):
        card = card.dropping(*weak)
        progress(Step(1.0))
    return card


def _weak_rules(card: Scorecard, most: int) -> list[int]:
    """Those that do not pay, or are past the limit; but one of a label at most, since it may share another's work."""
    earnings = card.earnings()
    order = np.argsort(earnings, kind="stable")[: max(np.count_nonzero(earnings < 0), len(earnings) - most)]
    return list({card.rules[at].label: at for at in order[::-1].tolist() if not card.rules[at].locked}.values())


METHOD = Method[WeightedParams](binning=lambda params: binning_for(TUNING), learn=learn)
