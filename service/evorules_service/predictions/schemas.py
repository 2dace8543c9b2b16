"""What a predict call sends and gets."""

from typing import Any

from pydantic import BaseModel, Field

from evorules.scoring.answers import Prediction
from evorules.warnings import DataWarning
from evorules_service.http.shapes import Strict
from evorules_service.jobs.examples import MODEL_ID


class Records(Strict):
    records: list[dict[str, Any]] = Field(
        description="Each needs the columns that the rules use, with null for a missing value. Other keys are ignored."
    )


class Predictions(BaseModel):
    """One prediction for each record, in order."""

    model_id: str
    predictions: list[Prediction]
    warnings: list[DataWarning]


REQUEST_EXAMPLE = {"records": [{"months": 36}]}
ANSWER_EXAMPLE = {
    "model_id": MODEL_ID,
    "predictions": [
        {
            "label": "bad",
            "score": 0.3,
            "band": None,
            "scores": {"good": 0.9, "bad": 1.2},
            "probabilities": {"good": 0.4256, "bad": 0.5744},
            "rules": ["r1"],
            "factors": [{"column": "months", "rule": "r1", "code": None, "text": "months > 24", "points": 1.2}],
            "reasons": ["months > 24"],
            "decided_by": "rules",
        }
    ],
    "warnings": [],
}
