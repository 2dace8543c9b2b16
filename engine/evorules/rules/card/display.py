"""A model as a terminal and a notebook show it: its card, or else its rules label by label."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from evorules.rules.card.counts import StepCount, TrainingCounts, step_counts
from evorules.rules.card.table import Card, Line
from evorules.rules.definition import Definition, Rule
from evorules.rules.phrases import column_text, name_text, number_text, signed_text
from evorules.rules.text import Listing, override_line

_BAR_CELLS, _WIDEST_TEXT = 8, 44


class Row(NamedTuple):
    """A line of a card as it is shown. `bar` is its points over those of the heaviest line."""

    text: str
    points: str = ""
    bar: float = 0.0
    rows: str = ""
    rate: str = ""


def sections(card: Card) -> Iterator[tuple[str, str | None, list[Row]]]:
    """Yields the title, the sentence if there is one, and the rows of each column, and then of the combinations."""
    heaviest = card.heaviest

    def row(line: Line) -> Row:
        rows, rate = "" if line.rows is None else f"{line.rows:,}", "" if line.rate is None else f"{line.rate:.1%}"
        return Row(line.text, signed_text(line.points), line.points / heaviest, rows, rate)

    for column in card.columns:
        yield column_text(column.name), column.sentence, [*map(row, column.shown_ranges)]
    if card.combinations:
        yield "Combinations", None, [*map(row, card.combinations)]


def card_lines(card: Card, rule_set: Definition) -> list[str]:
    """Returns the card as plain text. The line of a range is indented."""
    parts, counted = list(sections(card)), _is_counted(card)
    head = Row("", "points", 0, "rows" * counted, name_text(card.positive) * counted)
    every = [head, *(row for _, _, rows in parts for row in rows)]
    width = min(max(len(row.text) for row in every), _WIDEST_TEXT)
    points, rows, rate = (max(len(getattr(row, name)) for row in every) for name in ("points", "rows", "rate"))
    left, right = (round(_BAR_CELLS * max(side * row.bar for row in every)) for side in (-1, 1))

    def written(row: Row) -> Iterator[str]:
        cells = max(round(abs(row.bar) * _BAR_CELLS), 1) if row.bar else 0
        bar = f"{'#' * cells * (row.bar < 0):>{max(left, 1)}}{' ' if row is head else '|'}"
        bar += f"{'#' * cells * (row.bar > 0):<{max(right, 1)}}"
        if is_long := len(row.text) > width:
            yield f"  {row.text}"
        text = "" if is_long else row.text
        yield f"  {text:<{width}}  {row.points:>{points}}  {bar}  {row.rows:>{rows}}  {row.rate:>{rate}}".rstrip()

    lines = [_opening(card, rule_set), *(written(head) if parts else ())]
    for title, sentence, own in parts:
        lines += [f"{title}: {sentence}" if sentence else title, *(line for row in own for line in written(row))]
    return lines


def card_html(card: Card, rule_set: Definition, listing: Listing) -> str:
    titles = ["", "points", "", *(["rows", f"rate of {card.positive}"] * _is_counted(card))]
    body = [f"<tr>{''.join(f'<th>{escape(title)}</th>' for title in titles)}</tr>"]
    for title, sentence, rows in sections(card):
        said = f"<b>{escape(title)}</b> {escape(sentence or '')}"
        body.append(f'<tr><td colspan="{len(titles)}" style="text-align:left">{said}</td></tr>')
        for row in rows:
            cells = [escape(row.points), _bar(row.bar), escape(row.rows), escape(row.rate)][: len(titles) - 1]
            text = f'<td style="text-align:left;padding-left:2em">{escape(row.text)}</td>'
            body.append(f"<tr>{text}{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>")
    notes = "<br>".join(map(escape, closing_lines(rule_set, listing)))
    rules = f"<details><summary>The rules</summary><pre>{escape(str(listing))}</pre></details>"
    opening = escape(_opening(card, rule_set))
    return _kept_as_text(f"<p>{opening}</p><table>{''.join(body)}</table><p>{notes}</p>{rules}")


def rules_html(rule_set: Definition, listing: Listing, counts: TrainingCounts) -> str:
    lines, text = dict(zip(rule_set.rules, listing.rules, strict=False)), [*listing.heading]
    by_step = step_counts(rule_set, counts)
    for label, rules in by_label(rule_set):
        text += [] if label is None else ["", f"For {name_text(label)}"]
        for rule in rules:
            steps = step_counts_text(rule, by_step.get(rule.id, ()))
            text += [f"{lines[rule].id}  {lines[rule]}", *[f"    {steps}"] * bool(steps)]
    joined = "\n".join([*text, "", *closing_lines(rule_set, listing)])
    return _kept_as_text(f"<pre>{escape(joined)}</pre>")


def by_label(rule_set: Definition) -> list[tuple[str | None, Sequence[Rule]]]:
    """Returns each label with its rules. With two labels, or where the order decides, all come under None."""
    if len(rule_set.labels) < 3 or rule_set.ordered:
        return [(None, rule_set.rules)]
    groups = ((label, [rule for rule in rule_set.rules if rule.label == label]) for label in rule_set.labels)
    return [(label, rules) for label, rules in groups if rules]


def step_counts_text(rule: Rule, counts: Sequence[StepCount]) -> str:
    """Returns a line such as `Rate of bad by steps passed. 0: 3% of 120; 1: 40% of 35`, or an empty one."""
    said = [f"{times}: {own.rate:.0%} of {own.rows:,}" for times, own in enumerate(counts) if own.rate is not None]
    return f"Rate of {name_text(rule.label)} by steps passed. {'; '.join(said)}" if said else ""


def _is_counted(card: Card) -> bool:
    return any(row.rows for _, _, rows in sections(card) for row in rows)


def _opening(card: Card, rule_set: Definition) -> str:
    more = ", and those of each combination that holds" * bool(card.combinations)
    start = f"{name_text(rule_set.target)}: start at {number_text(card.base)}"
    return f"{start}. Add the points of one line for each column{more}."


def closing_lines(rule_set: Definition, listing: Listing) -> list[str]:
    """Returns the overrides, and the notes on how the answer follows from the score."""
    overrides = (override_line(each, rule_set) for each in rule_set.overrides)
    return [*(f"{line.id}  {line}" for line in overrides), *listing.notes]


def _bar(share: float) -> str:
    start, colour = 50 + 50 * min(share, 0), "#b8480a" if share > 0 else "#2160a8"
    shape = f'<rect x="{start:.1f}" width="{50 * abs(share):.1f}" height="9" fill="{colour}"/>'
    return f'<svg width="100" height="9" aria-hidden="true">{shape}</svg>'


def _kept_as_text(html: str) -> str:
    """Notebooks would set what stands between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
