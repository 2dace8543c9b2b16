"""Turns typed columns into the matrices that scikit-learn's learners take. All is learned from training rows."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)

from evorules.arrays import Floats
from evorules.tables.values.columns import CategoryColumn, Column

Encoding = Literal["ordinal", "one_hot", "binned"]
"""`ordinal`: numbers as they are, NaN where missing, and a code for each category.
`one_hot`: standardised numbers, a flag where one is missing, and a flag for each category.
`binned`: the same codes, and for a number its decile from 1 to 10, or 0 where missing.
"""
_MOST_CODES = 254  # scikit-learn's boosted trees take one more, which serves an unseen category
_ONE_HOT_WIDTH = 400
_LARGEST = 1e30  # trees work in 32-bit floats, and squares must stay finite


class Encoder:
    """The rarest categories of a column share one code, so the width is bounded. Missing is a category too."""

    def __init__(self, columns: Sequence[Column], encoding: Encoding) -> None:
        cells, is_category = _cells(columns), np.array([isinstance(column, CategoryColumn) for column in columns])
        self.is_category = sorted(is_category.tolist())  # the numbers come first
        numbers, categories = _steps(encoding, cells[:, is_category])
        self._is_empty = np.isnan(cells).all(axis=0)
        cells[:, self._is_empty] = 0
        self._steps = make_column_transformer((numbers, ~is_category), (categories, is_category)).fit(cells)
        self.width = self._steps.transform(cells[:1]).shape[1]

    def encode(self, columns: Sequence[Column]) -> Floats:
        return np.asarray(self._steps.transform(np.where(self._is_empty, 0, _cells(columns))))


def _cells(columns: Sequence[Column]) -> Floats:
    cells = [column.codes if isinstance(column, CategoryColumn) else column.values for column in columns]
    return np.array(cells, np.float64).T.clip(-_LARGEST, _LARGEST)


def _steps(encoding: Encoding, categories: Floats) -> tuple[Any, Any]:
    """Returns the steps that prepare the numbers, and those that prepare the categories."""
    if encoding == "one_hot":
        sizes = np.array([len(np.unique(column)) for column in categories.T])
        most = next((most for most in range(_ONE_HOT_WIDTH, 4, -1) if sizes.clip(max=most).sum() <= _ONE_HOT_WIDTH), 4)
        numbers = make_pipeline(
            RobustScaler(with_scaling=False),
            StandardScaler(with_mean=False),
            FunctionTransformer(np.arcsinh),  # keeps the order, and stops a few huge amounts from swamping a network
            SimpleImputer(strategy="constant", fill_value=0, add_indicator=True),
        )
        return numbers, OneHotEncoder(max_categories=most, handle_unknown="ignore", sparse_output=False)
    coder = OrdinalEncoder(max_categories=_MOST_CODES, handle_unknown="use_encoded_value", unknown_value=-1)
    codes = make_pipeline(coder, FunctionTransformer(lambda code: code + 1))
    if encoding == "ordinal":
        return "passthrough", codes
    # KBinsDiscretizer takes no missing values.
    deciles = FunctionTransformer(lambda share: np.nan_to_num(np.ceil(10 * share - 1e-9).clip(min=1)))
    return make_pipeline(QuantileTransformer(n_quantiles=min(11, len(categories)), subsample=None), deciles), codes
