"""The columns, features and labels that a text may name, and its conditions in their terms."""

from collections.abc import Iterable, Mapping, Sequence

from evorules.errors import InputError
from evorules.rules.conditions import Comparison, Condition, Membership
from evorules.rules.consistency import condition_fault
from evorules.rules.features import Feature, feature_named
from evorules.rules.language.statements import Sentence, Test, Word
from evorules.rules.spelling import with_new_values
from evorules.tables.labels import find_label, listed, no_such_label
from evorules.tables.profile.schema import no_such_column, value_hint
from evorules.tables.values.columns import CategorySpec, DateSpec, NumberSpec, Spec
from evorules.tables.values.readers import category_reader


class Vocabulary:
    """A model's own columns come first. Those of a `table` add to them, and to the values of their categories."""

    def __init__(
        self, labels: tuple[str, ...], own: Iterable[Spec], features: Iterable[Feature], table: Mapping[str, Spec]
    ) -> None:
        self.labels, self._table = labels, table
        self.specs = {spec.name: spec for spec in own}
        self.features = {feature.name: feature for feature in features}
        self._columns = {*self.specs, *table}

    @property
    def tested(self) -> dict[str, NumberSpec | CategorySpec]:
        """What conditions can test, of all that has been named so far."""
        specs = {name: spec for name, spec in self.specs.items() if not isinstance(spec, DateSpec)}
        return specs | {name: NumberSpec(name=name) for name in self.features}

    def label(self, word: Word) -> str:
        if (label := word.text if word.text in self.labels else find_label(word.text, self.labels)) is None:
            raise word.mistake(no_such_label(word.text, self.labels))
        return label

    def define(self, sentence: Sentence) -> None:
        """Takes in a sentence such as `burden is debt over income`. A feature that is known as just that stays."""
        name, meaning = sentence.parts
        if meaning is None:  # it only explains a usual name, such as `hour of sent`
            self.use(name)
            return
        kind, *inputs = filter(None, meaning)
        for word in inputs:
            self.use(word)
        op, _, missing = kind.partition("_missing")
        fields = {"op": op, "of": tuple(word.text for word in inputs)}
        fields |= {"over_zero": "missing" if missing else "above"} if op == "ratio" else {}
        if not (known := self.features.get(name.text)) or not fields.items() <= dict(known).items():
            with name.blamed():
                self.features[name.text] = Feature(name=name.text, **fields)

    def use(self, word: Word) -> None:
        """Takes in the column or the feature that a word names."""
        if (name := word.text) in self.specs or name in self.features:
            return
        if name in self._table:
            self.specs[name] = self._table[name]
        elif feature := feature_named(name, self._columns):
            self.features[name] = feature
            self.specs |= {each: self._table[each] for each in feature.of if each not in self.specs}
        else:
            raise word.mistake(no_such_column(name[:200], [*self.specs | dict(self._table), *self.features]).fact)

    def conditions(self, test: Test) -> list[Condition]:
        """Returns the test as the rule set spells it. That a number equals another takes two conditions."""
        self.use(test.column)
        condition, name = test.condition, test.column.text
        spec = self.specs.get(name, NumberSpec(name=name))
        if isinstance(spec, NumberSpec) and condition.op == "in" and len(test.values) == 1:
            fields = {"value": test.values[0].number, "or_missing": condition.test.passes_missing}
            return [Comparison(column=name, op=op, **fields) for op in (">=", "<=")]
        if isinstance(spec, CategorySpec) and isinstance(condition, Membership):
            return [condition.model_copy(update={"value": self._values(spec, test.values)})]
        listing = {name: set(spec.values)} if isinstance(spec, CategorySpec) else {}
        if fault := condition_fault(condition, {name: spec.type}, listing):
            raise test.column.mistake(f"{fault}.")
        return [condition]

    def fill(self, column: Word, word: Word) -> None:
        """Takes in what the rules read for a missing value."""
        self.use(column)
        if (name := column.text) in self.features:
            self.features[name] = self.features[name].model_copy(update={"fill": word.number})
        elif isinstance(spec := self.specs[name], DateSpec):
            raise column.mistake("A date has no fill.")
        else:
            fill = self._values(spec, [word])[0] if isinstance(spec, CategorySpec) else word.number
            self.specs[name] = self.specs[name].model_copy(update={"fill": fill})

    def _values(self, spec: CategorySpec, words: Sequence[Word]) -> tuple[str, ...]:
        """Returns categories as their column spells them. Where a table has too many to list, any is taken."""
        known, in_table = set(spec.values), self._table.get(spec.name)
        if not (others := [word for word in words if word.text not in known]):
            return tuple(word.text for word in words)
        if isinstance(in_table, CategorySpec):
            texts = [word.text for word in others]
            added = {find_label(text, in_table.values) for text in texts[:1000]} if in_table.values else texts
            spec = self.specs[spec.name] = with_new_values(spec, sorted(filter(None, added)))
        codes = list(map(category_reader(spec), (word.text for word in words)))
        for word in (word for word, code in zip(words, codes, strict=True) if code < 0):
            hint = value_hint(word.text, spec.values)
            raise word.mistake(f"{spec.name!r} has no value {word.text[:100]!r}. {hint}")
        return tuple(dict.fromkeys(spec.values[code] for code in codes))


def target_for(labels: Iterable[Word], values: Mapping[str, Iterable[str]]) -> str:
    """Returns the one column whose `values` have all these labels, for a text that does not name its target."""
    named = {word.text for word in labels}
    found = [name for name, own in values.items() if all(find_label(label, own) for label in named)]
    if len(found) != 1:
        fact = f"{listed(found)} all have" if found else "No column of the table has"
        raise InputError(f"{fact} the labels that these rules give. Name the column that they predict.", field="target")
    return found[0]
