from evorules_service.cli.display.rules import lines_by_id
from tests.engine.rules.samples import credit, numbered, when


def test_each_rule_keeps_its_own_words_after_a_repeated_one():
    rules = numbered(*[("bad", None, when("months", ">", 1))] * 2, ("good", None, when("months", "<=", 1)))
    lines = lines_by_id(credit(policy="majority", base=None, rules=rules).to_dict())
    assert {rule: line.outcome for rule, line in lines.items()} == {"r1": "bad", "r2": "bad", "r3": "good"}
