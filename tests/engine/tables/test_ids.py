import pytest

from evorules.errors import InputError
from evorules.tables.ids import id_hash, id_text, matching_ids


@pytest.mark.parametrize(
    ("asked", "logged", "found"),
    [
        (123, ["123", "1234"], ["123"]),
        (123.0, ["123", "123.0"], ["123", "123.0"]),
        (" a-1 ", ["A-1"], ["A-1"]),
        ("aB3", ["aB3", "Ab3"], ["aB3"]),
        ("7", ["007"], ["007"]),
        ("7", ["007", "7"], ["7"]),
        ("7", ["007", "07"], []),
        ("007", ["7"], []),
        (0, ["0", "00"], ["0"]),
        (2**63 + 1, [str(2**63), str(2**63 + 1)], [str(2**63 + 1)]),
    ],
)
def test_an_id_finds_its_own_spellings_and_nobody_elses(asked, logged, found):
    assert matching_ids(id_text(asked), logged) == found
    assert {id_hash(each) for each in found} <= {id_hash(id_text(asked))}


@pytest.mark.parametrize("cell", [True, ["secret"], {"secret": 1}, 1e19, "secret" * 40])
def test_what_is_no_id_is_refused_without_being_quoted(cell):
    with pytest.raises(InputError) as refused:
        id_text(cell)
    assert "secret" not in str(refused.value)
