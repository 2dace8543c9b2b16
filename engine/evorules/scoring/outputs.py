"""The named outputs of a score job and of the SQL and PMML exports."""

from collections.abc import Sequence
from typing import Literal, get_args

from evorules.errors import InputError
from evorules.scoring.factors import MOST_FACTORS
from evorules.scoring.lowering import Program

Output = Literal["prediction", "probability", "score", "band", "reasons"]
OUTPUTS: tuple[Output, ...] = get_args(Output)
REASON_COLUMNS = [f"reason_{number}" for number in range(1, MOST_FACTORS + 1)]


def choose_outputs(program: Program, asked: Sequence[Output] | None) -> list[Output]:
    """Returns the outputs that are asked for, and raises InputError for one that the model lacks.

    By default a model with points or bands gives all that it has, and another only its prediction. `probability` is
    that of `positive`, or, if there is none, of the predicted label.
    """
    lacks = {
        "probability": None if program.calibrated else "only a model with weights gives probabilities",
        "score": None if program.scale else "only a model with weights and two labels has one score",
        "band": None if program.bands else "this model has no bands",
    }
    if asked is None:
        scored = program.bands or (program.scale and program.scale.has_points)
        return [output for output in OUTPUTS if not lacks.get(output)] if scored else ["prediction"]
    if not asked or not set(asked) <= set(OUTPUTS):
        raise InputError(f"Name one or more of: {', '.join(OUTPUTS)}.", field="outputs")
    for output in filter(lacks.get, asked):
        raise InputError(f"There is no {output}: {lacks[output]}.", field="outputs")
    return [output for output in OUTPUTS if output in asked]


def output_columns(outputs: Sequence[Output]) -> list[str]:
    return [name for output in outputs for name in (REASON_COLUMNS if output == "reasons" else [output])]
