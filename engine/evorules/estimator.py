"""The engine as a scikit-learn classifier."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from evorules.arrays import Codes, Floats, Indices
from evorules.decisions.estimating import OPTIONS, decided, positive_in, treatment_of
from evorules.errors import InputError
from evorules.fitting import fit
from evorules.methods.method import Params
from evorules.methods.registry import DEFAULT_METHOD, parse_params
from evorules.rules.faults import describe
from evorules.scoring.answers import Prediction
from evorules.scoring.features import Columns
from evorules.scoring.findings import check_answerable
from evorules.scoring.lowering import lower
from evorules.scoring.records import RecordScorer
from evorules.scoring.scorer import Decisions, predict
from evorules.starting.doubts import unsupported_warnings
from evorules.starting.estimators import completed, start_in
from evorules.tables.examples import Examples
from evorules.tables.frames import column_names, columns_as, columns_from
from evorules.tables.values.columns import Column, DateColumn
from evorules.training.features import FeatureChoice, chosen_features
from evorules.warnings import DataWarning

_ROWS_AT_ONCE = 65_536


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A few if-then rules, evolved by a genetic algorithm.

    `X` is a pandas or polars data frame or a NumPy array, with its categories and missing values as they are.

    Parameters
    ----------
    method : {"weighted", "entropy", "covering"}, default="weighted"
    max_rules, max_conditions : int, optional
        The most rules, and the most conditions in one rule.
    costs : dict or "balanced", optional
        By value of `y`, what missing one of its rows costs. It moves `predict`, and not `predict_proba`.
    monotone : dict, optional
        By number column (its name or position), the value of `y` whose probability never falls as it rises.
    features : "auto", "none" or list of dict, optional
        Columns to work out, such as `{"op": "ratio", "of": ["debt", "income"]}`. `weighted` defaults to "auto".
        A column of dates is used only through features.
    positive : value of `y`, optional
        The label of interest; by default the rarer of two.
    cutoff, scale : dict, optional
        As in a training request, such as `{"share": 0.01}` and `{"points": 600, "odds": 50, "double": 20}`.
        A precision or a recall is refused, as no rows are held out.
    bands, overrides : list of dict, optional
        As in a rule set. `explain` gives each row's band.
    column_wording : dict, optional
        By column, the code and reason of its factors, such as `{"income": {"code": "D1", "reason": "Low income"}}`.
    start_from : RuleSet, dict or list of dict, optional
        Rules to start from. A rule set's label of interest, costs, points, bands and overrides carry over.
    locked : list of str or "all", optional
        The ids of those that must stay. One that the data does not support gives a UserWarning.
    random_state : int, Generator, RandomState or None, default=0
        The same table and number give the same rules as a job with that `seed`.
    n_jobs : int, optional
        Threads that bin the columns and predict large tables; -1 is all cores. Results do not depend on it.
    **params
        The method's other parameters, such as `population` and `generations`.

    Attributes
    ----------
    rule_set_ : RuleSet
        The whole model. Print it, or call its `to_dict`.
    history_ : list of dict
        The search's figures, step by step.
    classes_ : ndarray
        The values of `y`, sorted. The columns of `predict_proba` are in this order.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        costs: Mapping[Any, float] | str | None = None,
        monotone: Mapping[Any, Any] | None = None,
        features: str | Sequence[Any] | None = None,
        positive: Any = None,
        cutoff: Mapping[str, Any] | None = None,
        scale: Mapping[str, float] | None = None,
        bands: Sequence[Mapping[str, Any]] | None = None,
        overrides: Sequence[Mapping[str, Any]] | None = None,
        column_wording: Mapping[str, Mapping[str, str]] | None = None,
        start_from: Any = None,
        locked: Sequence[str] | str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        **params: Any,
    ) -> None:
        self.method = method
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.costs = costs
        self.monotone = monotone
        self.features = features
        self.positive = positive
        self.cutoff = cutoff
        self.scale = scale
        self.bands = bands
        self.overrides = overrides
        self.column_wording = column_wording
        self.start_from = start_from
        self.locked = locked
        self.random_state = random_state
        self.n_jobs = n_jobs
        self._params = params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep), **self._params}

    def set_params(self, **params: Any) -> Self:
        """A name that the method does not take is refused by `fit`, since `method` may change too."""
        named = super().get_params()
        for name, value in params.items():
            if name in named:
                setattr(self, name, value)
            else:
                self._params = {**self._params, name: value}
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rows of weight 0 are left out. Every column is used, so drop identifiers first.

        A fit that fails leaves the estimator as it was.
        """
        fitted = copy.copy(self)
        found = fitted._fit(X, y, sample_weight)
        self.__dict__ = fitted.__dict__
        for warning in found:
            warnings.warn(warning.message, stacklevel=2)
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> list[DataWarning]:
        X = _as_table(X)
        validate_data(self, X, y, skip_check_array=True)
        read = columns_from(X, dates=True)
        columns = tuple(column for column in read if not isinstance(column, DateColumn))
        dates = tuple(column for column in read if isinstance(column, DateColumn))
        names = [column.spec.name for column in read]
        features = chosen_features(self._features(), self.method, {c.spec.name: c.spec.type for c in read}, names)
        classes, codes = _encode_labels(y)
        if len(codes) != X.shape[0]:
            raise InputError(f"X has {X.shape[0]:,} rows and y has {len(codes):,}: inconsistent numbers of samples.")
        labels = tuple(map(str, classes))
        target = name if isinstance(name := getattr(y, "name", None), str) and name else "y"
        weights = _check_weights(sample_weight, len(codes))
        label_of = dict(zip(classes.tolist(), labels, strict=True))
        asked = completed(self, label_of, {column.spec.name: column.spec for column in read})
        examples = Examples(columns, target, labels, codes, weights, dates, features, positive_in(asked, label_of))
        params = asked._method_params(label_of, names, columns)
        start = start_in(asked, examples, params)
        examples = replace(examples, given=start.given) if start else examples
        treatment = treatment_of(asked, label_of, examples, params, start.origin if start else None)
        found, rng = treatment.gap_warnings(), np.random.default_rng(self.random_state)
        fitted = fit(examples, self.method, params, rng, threads=effective_n_jobs(self.n_jobs))
        self.classes_, self.rule_set_, self.history_ = (
            classes,
            decided(fitted.rule_set, treatment, examples),
            fitted.history,
        )
        self._column_names = names
        return found + ([*start.warnings, *unsupported_warnings(fitted.rule_set, examples, params)] if start else [])

    def predict(self, X: Any) -> NDArray[Any]:
        parts = self._decide(X)
        predicted: NDArray[Any] = self.classes_[self._positions()].take(np.concatenate([part.labels for part in parts]))
        return predicted

    def predict_proba(self, X: Any) -> Floats:
        """The probabilities of `weighted`. The other methods give the shares of the votes."""
        parts = self._decide(X)
        shares = np.concatenate([part.shares for part in parts])
        if all(cost == 1 for cost in self.rule_set_.decision_costs.values()):
            # Of tied labels the winner gets the next float up, so that the largest share names what `predict` does.
            winners = np.concatenate([part.labels for part in parts])
            unclear = np.flatnonzero(np.concatenate([part.decided_by for part in parts]))
            leading = shares[unclear] == shares[unclear, winners[unclear], None]
            tied = unclear[leading.sum(axis=1) > 1]
            shares[tied, winners[tied]] = np.nextafter(shares[tied, winners[tied]], 1)
        by_class = np.zeros((len(shares), len(self.classes_)))
        by_class[:, self._positions()] = shares
        return by_class

    def explain(self, X: Any) -> list[Prediction]:
        """For each row, what the API's predict call answers: the label as text, the score, the band and the factors."""
        columns, rows = self._read(X)
        return RecordScorer(self.rule_set_).explain(columns, rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_set_")

    def _features(self) -> FeatureChoice | None:
        try:
            return None if self.features is None else TypeAdapter(FeatureChoice).validate_python(self.features)
        except ValidationError as error:
            raise InputError(describe(error), field="features") from None

    def _method_params(self, label_of: Mapping[Any, str], names: list[str], columns: tuple[Column, ...]) -> Params:
        """The parameters as a job would name them: labels and columns as text, and Python's own numbers."""
        name_at = dict(enumerate(names))
        given = {name: _plain(value) for name, value in self.get_params().items() if value is not None}
        for own in ("method", "features", "start_from", "locked", "random_state", "n_jobs", *OPTIONS):
            given.pop(own, None)
        if isinstance(self.costs, Mapping):
            given["costs"] = {label_of.get(key, str(key)): _plain(cost) for key, cost in self.costs.items()}
        if isinstance(self.monotone, Mapping):
            pairs = self.monotone.items()
            given["monotone"] = {name_at.get(name, name): label_of.get(key, str(key)) for name, key in pairs}
        params = parse_params(self.method, given)
        params.check(list(label_of.values()), {column.spec.name: column.spec.type for column in columns})
        return params

    def _positions(self) -> Indices:
        """Where each of the rule set's labels is in `classes_`."""
        labels = [str(value) for value in self.classes_]
        return np.array([labels.index(label) for label in self.rule_set_.labels])

    def _read(self, X: Any) -> tuple[Columns, int]:
        """The columns, by position, as scikit-learn checks the names where both tables have some, and the rows."""
        check_is_fitted(self)
        X = _as_table(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        name_now = dict(zip(self._column_names, column_names(X), strict=True))
        specs = self.rule_set_.columns
        columns = columns_as(X, [spec.model_copy(update={"name": name_now[spec.name]}) for spec in specs])
        read = {spec.name: columns[name_now[spec.name]] for spec in specs}
        if self.rule_set_.overrides:
            check_answerable(lower(self.rule_set_), read)
        return read, X.shape[0]

    def _decide(self, X: Any) -> list[Decisions]:
        columns, rows = self._read(X)
        if rows <= _ROWS_AT_ONCE:
            return [predict(self.rule_set_, columns, rows)]

        def decide(start: int) -> Decisions:
            part = np.arange(start, min(start + _ROWS_AT_ONCE, rows))
            return predict(self.rule_set_, {name: column.take(part) for name, column in columns.items()}, len(part))

        with ThreadPoolExecutor(effective_n_jobs(self.n_jobs)) as pool:
            return list(pool.map(decide, range(0, rows, _ROWS_AT_ONCE)))


def _as_table(X: Any) -> Any:
    """A data frame as it is, and anything else as a two-dimensional array."""
    if hasattr(X, "columns") and all(X.shape):
        return X
    if isinstance(X, list | tuple):
        X = np.array(X, object)  # or NumPy would make text of the numbers in mixed rows
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


def _encode_labels(y: Any) -> tuple[NDArray[Any], Codes]:
    """The sorted values of `y`, and each row's position among them."""
    if hasattr(y, "factorize") and y.dtype.kind == "O":  # pandas can code its text without a string for each row
        positions, seen = y.factorize(use_na_sentinel=False)
        classes, codes = _encode_labels(np.asarray(seen))
        return classes, codes[positions]
    if hasattr(y, "isna") and not np.any(y.isna()):
        y = y.to_numpy()  # scikit-learn would make floats of pandas' nullable integers and booleans
    values = column_or_1d(y, warn=True)
    if values.dtype == object:  # hashing the rows is much quicker than sorting them
        cells = values.tolist()
        distinct = set(cells)
        _check_labels(distinct)
        position = {value: at for at, value in enumerate(sorted(distinct))}
        return np.array(list(position), object), np.fromiter(map(position.__getitem__, cells), np.int32)
    classes, positions = np.unique(values, return_inverse=True)
    _check_labels(set(classes.tolist()))
    return classes, positions.astype(np.int32)


def _check_labels(labels: set[Any]) -> None:
    numbers = [label for label in labels if not isinstance(label, str)]
    if any(label is None or str(label) in ("nan", "inf", "-inf", "<NA>", "NaT") for label in numbers):
        raise InputError("Input y contains NaN, infinity or another missing label. Leave those rows out.")
    if any(isinstance(label, float) and not label.is_integer() for label in numbers):
        raise InputError("Unknown label type: y is continuous, like a measurement. Group its numbers into classes.")
    if 0 < len(numbers) < len(labels):
        raise InputError("Unknown label type: y mixes text with other values. Give it one type.")
    if len(labels) == 1:
        raise InputError(f"y has only one class, {next(iter(labels))!r}, so there is nothing to tell apart.")


def _check_weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights: Floats = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}, but X has {rows:,} rows.")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must not be negative, and not all weights may be zero.")
    return weights


def _plain(value: Any) -> Any:
    """Grids of parameters are often made with NumPy."""
    return value.item() if isinstance(value, np.generic) else value
