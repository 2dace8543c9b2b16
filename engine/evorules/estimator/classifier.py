"""The classifier: fitting, predicting and explaining as scikit-learn expects them."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, estimator_html_repr
from sklearn.utils.validation import check_is_fitted, validate_data

from evorules.arrays import Floats, Indices
from evorules.errors import InputError
from evorules.estimator.frame_table import FrameTable, as_table
from evorules.estimator.options import request_for
from evorules.methods.registry import DEFAULT_METHOD, METHODS, params_type
from evorules.rules.card.table import FIELDS, importances
from evorules.scoring.answers import Answers, Prediction
from evorules.scoring.features import Columns
from evorules.scoring.findings import check_answerable
from evorules.scoring.records import RecordScorer
from evorules.scoring.scorer import Decisions, decide, holding
from evorules.tables.frames import column_names, columns_as, plain_rows
from evorules.training.fitting import finish_model, fit_model, read_rows
from evorules.training.front import front_entries
from evorules.training.plan import resolve
from evorules.warnings import DataWarning

_FEW_ROWS, _ROWS_AT_ONCE = 24, 65_536
# Not attributes, since predicting must leave an estimator as it is, and a scorer cannot be pickled.
_SCORERS: WeakKeyDictionary[object, RecordScorer] = WeakKeyDictionary()
_NOT_OPTIONS = ("random_state", "n_jobs")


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
        As in a rule set. An override may be a line such as `IF age < 18 THEN bad`. `explain` gives each row's band.
    column_wording : dict, optional
        By column, the code and reason of its factors, such as `{"income": {"code": "D1", "reason": "Low income"}}`.
    start_from : RuleSet, dict, str or list, optional
        Rules to start from, perhaps as text. A rule set's label of interest, costs, points, bands and overrides
        carry over.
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
        The whole model. A notebook shows its card, `print` gives its rules, and `to_dict` its JSON.
    card_ : data frame
        With `weighted` and two labels, each column's ranges with their points, rows, rate and weight of evidence.
        It is polars' if `X` was, or if pandas is not installed.
    feature_importances_ : ndarray
        Each column's share of how far the rules move the scores of the training rows.
    front_ : list of dict
        With `weighted`, the best rule set at each of several sizes: its `size`, its `text`, and its `params`.
    history_ : list of dict
        The search's fitness, step by step.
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
        named = super().get_params(deep=False)
        for name, value in params.items():
            if name in named:
                setattr(self, name, value)
            else:
                self._params = {**self._params, name: value}
        return self

    def __getattr__(self, name: str) -> Any:
        """The method's parameters are attributes too, though scikit-learn allows only those of the signature."""
        if name in (params := self._all_params()):
            return params[name]
        return object.__getattribute__(self, name)  # raises, with a property's own reason

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self) and name in self._all_params():
            name, value = "_params", {**self._params, name: value}
        super().__setattr__(name, value)

    def _all_params(self) -> dict[str, Any]:
        """Returns the keywords that were given, and the defaults of the method's other parameters."""
        method, given = str(vars(self).get("method")), vars(self).get("_params")
        if given is None:  # not yet initialised
            return {}
        fields = params_type(method).model_fields if method in METHODS else {}
        return {**{name: field.default for name, field in fields.items()}, **given}

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns the rules from the table `X` and its labels `y`, and returns the estimator.

        Rows of weight 0 are left out. Every column is used, and an identifier or free text gets a warning. A fit that
        fails leaves the estimator as it was.
        """
        fitted = copy.copy(self)
        found = fitted._fit(X, y, sample_weight)
        self.__dict__ = fitted.__dict__
        for warning in found:
            warnings.warn(warning.message, stacklevel=2)
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> list[DataWarning]:
        X = as_table(X)
        validate_data(self, X, y, skip_check_array=True)
        table = FrameTable(X, y, sample_weight)
        options = {name: value for name, value in super().get_params(deep=False).items() if name not in _NOT_OPTIONS}
        request, parent = request_for(table, options, self._params)
        rows = read_rows(table, resolve(request, table.schema, parent))
        fitted = fit_model(rows, np.random.default_rng(self.random_state), threads=effective_n_jobs(self.n_jobs))
        model = finish_model(fitted, rows)
        self.classes_, self.rule_set_, self.history_ = table.classes, model.rule_set, fitted.learned.history
        self.front_ = [entry.model_dump() for entry in front_entries(fitted.learned.front, rows.plan.spec)]
        self._column_names, self._is_polars = table.names, isinstance(X, pl.DataFrame)
        # Scikit-learn's users give a weight of 0 on purpose.
        found = [warning for warning in rows.plan.warnings if warning.code != "weightless_rows"]
        return [*table.warnings(), *found, *model.warnings]

    @property
    def card_(self) -> Any:
        check_is_fitted(self)
        if (card := self.rule_set_.card) is None:
            raise AttributeError("Only a model with weights and two labels has a card. Print rule_set_ instead.")
        columns = dict(zip(FIELDS, map(list, zip(*card.flat(), strict=True)), strict=True))
        if self._is_polars or not find_spec("pandas"):
            return pl.DataFrame(columns, strict=False)
        return import_module("pandas").DataFrame(columns).astype({"rows": "Int64"})

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        shares = importances(self.rule_set_, self.rule_set_.counts)
        return np.array([shares.get(name, 0.0) for name in self._column_names])

    def _repr_html_(self) -> str:
        return self.rule_set_._repr_html_() if self.__sklearn_is_fitted__() else str(estimator_html_repr(self))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """What a notebook shows: the card, once there is one."""
        shown = self.rule_set_ if self.__sklearn_is_fitted__() else self
        return {"text/plain": repr(shown), "text/html": self._repr_html_()}

    def predict(self, X: Any) -> NDArray[Any]:
        X = self._checked(X)
        few = self._answer_few(X)
        labels = few.labels if few else np.concatenate([part.labels for part in self._decide(X)])
        predicted: NDArray[Any] = self.classes_[self._positions()].take(labels)
        return predicted

    def predict_proba(self, X: Any) -> Floats:
        """The probabilities of `weighted`. The other methods give the shares of the votes."""
        X = self._checked(X)
        by_class = np.zeros((X.shape[0], len(self.classes_)))
        by_class[:, self._positions()] = self._shares(X)
        return by_class

    def _shares(self, X: Any) -> Floats:
        """Returns them in the order of the rule set's labels."""
        if self.rule_set_.weighted and (few := self._answer_few(X)):
            rows = [list((each["probabilities"] or {}).values()) for each in few.predictions()]
            if all(row.count(max(row)) == 1 for row in rows):
                return np.array(rows)
        parts = self._decide(X)
        shares: Floats = np.concatenate([part.shares for part in parts])
        if all(cost == 1 for cost in self.rule_set_.decision_costs.values()):
            # Of tied labels the winner gets the next float up, so that the largest share names what `predict` does.
            winners = np.concatenate([part.labels for part in parts])
            unclear = np.flatnonzero(np.concatenate([part.decided_by for part in parts]))
            leading = shares[unclear] == shares[unclear, winners[unclear], None]
            tied = unclear[leading.sum(axis=1) > 1]
            shares[tied, winners[tied]] = np.nextafter(shares[tied, winners[tied]], 1)
        return shares

    def explain(self, X: Any) -> list[Prediction]:
        """Returns for each row what the API's predict call does: the label as text, the score, band and factors."""
        X = self._checked(X)
        few = self._answer_few(X)
        return few.predictions() if few else self._scorer().explain(*self._read(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_set_")

    def _positions(self) -> Indices:
        """Returns where each of the rule set's labels is in `classes_`."""
        labels = [str(value) for value in self.classes_]
        return np.array([labels.index(label) for label in self.rule_set_.labels])

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        X = as_table(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return X

    def _scorer(self) -> RecordScorer:
        scorer = _SCORERS.get(self)
        if scorer is None or scorer.rule_set is not self.rule_set_:
            scorer = _SCORERS[self] = RecordScorer(self.rule_set_)
        return scorer

    def _answer_few(self, X: Any) -> Answers | None:
        """Answers a few plain rows as a predict call does, which is quicker than reading columns.

        Returns None for any others, and for whatever reading columns may refuse, as that has the words for a frame.
        """
        if X.shape[0] > _FEW_ROWS:
            return None
        names = [spec.name for spec in self.rule_set_.columns]
        if (rows := plain_rows(X, list(map(self._column_names.index, names)))) is None:
            return None
        try:
            scored = self._scorer().score([dict(zip(names, row, strict=True)) for row in rows])
        except InputError:
            return None
        return None if any(finding.code == "percent" for finding in scored.findings) else scored.answers

    def _read(self, X: Any) -> tuple[Columns, int]:
        """Returns the model's columns and the number of rows. Columns go by position, as scikit-learn checks names."""
        name_now = dict(zip(self._column_names, column_names(X), strict=True))
        specs = self.rule_set_.columns
        columns = columns_as(X, [spec.model_copy(update={"name": name_now[spec.name]}) for spec in specs])
        read = {spec.name: columns[name_now[spec.name]] for spec in specs}
        if self.rule_set_.overrides:
            check_answerable(self._scorer().program, read)
        return read, X.shape[0]

    def _decide(self, X: Any) -> list[Decisions]:
        (columns, rows), program = self._read(X), self._scorer().program
        if rows <= _ROWS_AT_ONCE:
            return [decide(program, holding(program, columns, rows))]

        def decide_part(start: int) -> Decisions:
            part = np.arange(start, min(start + _ROWS_AT_ONCE, rows))
            own = {name: column.take(part) for name, column in columns.items()}
            return decide(program, holding(program, own, len(part)))

        with ThreadPoolExecutor(effective_n_jobs(self.n_jobs)) as pool:
            return list(pool.map(decide_part, range(0, rows, _ROWS_AT_ONCE)))
