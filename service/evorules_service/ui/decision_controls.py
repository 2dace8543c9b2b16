"""The cut-off and the scale, as the training form and the Decision page ask for them, in `parts/deciding.html`."""

from collections.abc import Iterator
from decimal import Decimal

from evorules.decisions.request import CutoffRequest, LenderScale
from evorules.errors import InputError
from evorules.rules.phrases import number_text
from evorules_service.ui import options
from evorules_service.ui.forms import Form, number, validated

_SCALE = tuple(LenderScale.model_fields)
CUTOFF_CONTROLS = ("cutoff.kind", "cutoff")
SCALE_CONTROLS = ("scale", *(f"scale.{name}" for name in _SCALE))


def cutoff_of(form: Form, positive: str | None) -> CutoffRequest | None:
    kind, text = form.text("cutoff.kind"), form.text("cutoff")
    if not kind and not text:
        return None
    if kind not in options.VALUES["cutoff.kind"]:
        raise InputError("Choose what the number beside this stands for, or clear it.", field="cutoff.kind")
    if kind != "costs":
        return CutoffRequest.model_validate({kind: share_of(text, "cutoff", whole=kind != "probability")})
    if (cost := number(text, "cutoff")) <= 0:
        raise InputError("This must be above 0.", field="cutoff")
    return CutoffRequest(costs={positive or "": cost})


def scale_of(form: Form) -> LenderScale | None:
    given = {name: number(text, f"scale.{name}") for name, text in form.filled(*_SCALE, prefix="scale.").items()}
    return validated(LenderScale, given, "scale.") if form.text("scale") else None


def items(cutoff: CutoffRequest | None, scale: LenderScale | None, positive: str | None) -> Iterator[tuple[str, str]]:
    """The controls that stand for them."""
    if cutoff is not None:
        yield "cutoff.kind", cutoff.kind
        if cutoff.costs is None:
            yield "cutoff", as_percent(getattr(cutoff, cutoff.kind))
        else:
            other = next((cost for label, cost in cutoff.costs.items() if label != positive), 1.0)
            yield "cutoff", number_text(float(f"{cutoff.costs.get(positive or '', 1.0) / other:.12g}"))
    if scale is not None:
        yield "scale", "on"
        yield from ((f"scale.{name}", number_text(value)) for name, value in scale)


def share_of(percent: str, control: str, *, whole: bool = False) -> float:
    """Reads a typed percentage as a share, which is above 0 and below 1. `whole` allows 100%."""
    share = float(Decimal(repr(number(percent, control))).scaleb(-2))
    if not 1e-9 <= share <= 1 or (share == 1 and not whole):
        raise InputError(f"This must be above 0 and {'at most' if whole else 'below'} 100.", field=control)
    return share


def as_percent(share: float) -> str:
    return number_text(float(Decimal(repr(share)).scaleb(2)))
