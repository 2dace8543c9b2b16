"""A stored model as a start for training.

A row keeps what it needs of its forebears in `origin`, so deleting them changes nothing.
"""

from evorules.decisions.request import Asked
from evorules.rules.rule_set import RuleSet
from evorules.starting.origin import Origin
from evorules.starting.request import CARRIED
from evorules_store.queries import models
from evorules_store.tables import Document, Model


def origin_of(row: Model) -> Origin:
    inherited = row.origin or {}
    request = row.request or inherited.get("request") or {}
    return Origin(
        rule_set=RuleSet.from_dict(row.rule_set),
        request={name: request[name] for name in CARRIED if name in request},
        decision=Asked.model_validate(row.decision or inherited.get("decision") or {}),
        last_number=inherited.get("last_number", 0),
    )


def inherited_by(child: Model, parent: Model) -> Document:
    """The `origin` of an edit or a derivation."""
    return origin_of(parent).edited(models.to_rule_set(child)).model_dump(mode="json", exclude={"rule_set"})
