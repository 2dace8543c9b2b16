"""The cut-off and the bands of a text, which gives them as scores."""

import math
from collections.abc import Iterator

from evorules.rules.definition import Band, Definition
from evorules.rules.language.statements import Sentence, Word
from evorules.rules.scale import Scale, odds_of, scale_of


def with_decision(
    rule_set: Definition, parent: Definition | None, cut: Sentence | None, bands: Sentence | None
) -> Definition:
    """Returns the rule set with the cut-off and the bands of the sentences that there are. The result is unchecked.

    A score says less than the probability or the costs behind it, so the parent's own stay wherever they give it.
    """
    if (scale := scale_of(rule_set.model_copy(update={"bands": ()}))) is None:
        if sentence := cut or bands:
            raise sentence.first.mistake("Only rules with weights and two labels have one score.")
        return rule_set
    if bands:
        rule_set = rule_set.model_copy(update={"bands": _bands(bands, rule_set, scale, parent)})
    if not cut:
        return rule_set
    lead = _least_lead(cut.parts[1], scale)
    for fields in _ways_to_cut(lead, rule_set, scale, parent):
        own = scale_of(found := rule_set.model_copy(update=fields))
        if own and own.least_flagged == lead and (own.cut_inside is None or found.labels_ignore_bands):
            return found
    inside = "inside the first or the last band. Move it to where a band starts, or move the band"
    raise cut.parts[1][1].mistake(f"This cut-off is {inside if rule_set.bands else 'too far from the scores'}.")


def _bands(sentence: Sentence, rule_set: Definition, scale: Scale, parent: Definition | None) -> tuple[Band, ...]:
    names, leads = sentence.parts[:1] + sentence.parts[1::2], [_least_lead(own, scale) for own in sentence.parts[2::2]]
    if parent and [band.name for band in parent.bands] == [word.text for word in names]:
        kept = scale_of(rule_set.model_copy(update={"bands": parent.bands}))
        if kept and list(kept.band_leads) == leads:
            return parent.bands
    with sentence.first.blamed():
        scores = [None, *(float(scale.score(lead)) for lead in leads)]
        return tuple(Band(name=word.text, score=score) for word, score in zip(names, scores, strict=True))


def _least_lead(reach: list[Word], scale: Scale) -> int:
    """Returns the least lead among the scores of a phrase such as `at most 580`."""
    relation, score = reach[0].text.lower(), reach[1].number
    if (relation == "at most") != (scale.sign < 0) or abs(score) > 1e9:
        raise reach[0].mistake(f"On this scale, say {'at most' if scale.sign < 0 else 'at least'} some score.")
    lead = round(scale.sign * score * (1 if scale.has_points else 1000), 6)
    return math.floor(lead) + 1 if relation == "above" else math.ceil(lead)


def _ways_to_cut(
    lead: int, rule_set: Definition, scale: Scale, parent: Definition | None
) -> Iterator[dict[str, object]]:
    """Yields the fields that might start the label of interest at this lead, the plainest first."""
    if parent and parent.labels == rule_set.labels:
        ignores = parent.labels_ignore_bands and parent.bands == rule_set.bands
        yield {"costs": parent.costs, "labels_ignore_bands": rule_set.labels_ignore_bands or ignores}
    yield {"costs": None}
    for cut in (lead - 0.5, lead) if scale.has_points else (lead - scale.positive, lead):
        yield {"costs": {rule_set.labels[scale.positive]: odds_of(-scale.log_odds(cut))}}
