"""Users' text stays text, on the screen and in URLs."""

import json
import re

import pytest

from tests.harness.api import RULE_SET
from tests.harness.fixtures import on_sqlite
from tests.service.cli.shell import QUICK

pytestmark = on_sqlite

ODD = "[/b][red]:smile:\x1b]title\x07\x9b2J\u202e"
SPELLED = r"[/b][red]:smile:\u001b]title\u0007\u009b2J\u202e"


def test_markup_and_escapes_in_a_table_are_shown_and_not_obeyed(shell):
    rows = [f'"{"ab"[n % 2]}{ODD}","{"yn"[n % 2]}{ODD}"' for n in range(60)]
    file = shell.write("[red]\x1b]0;title\x07.csv", "\n".join([f'"x{ODD}","t{ODD}"', *rows]))

    def screen(*arguments, status=0):
        terminal = shell.terminal(*arguments, columns=1000)
        assert terminal.end() == status, terminal.text
        assert not {"\x1b", "\x07", "\x9b", "\u202e", "\N{SMILING FACE WITH OPEN MOUTH AND SMILING EYES}"} & set(
            terminal.text
        )
        return terminal.text

    trained = screen("train", file, "-t", f"t{ODD}", *QUICK)
    model, job = (re.search(rf"{prefix}_\w+", trained)[0] for prefix in ("mdl", "job"))
    assert f"Always answering y{SPELLED}" in trained or f"Always answering n{SPELLED}" in trained
    for arguments in (
        ["predict", model, file],
        ["predict", model, file, "--json"],
        ["evaluate", model, file, "--by", f"x{ODD}"],
        ["export", model],
        ["show", model, "--json"],
        ["show", job],
        ["upload", file],
        ["models", "-n", "1"],
    ):
        assert SPELLED in screen(*arguments)
    assert r"[red]\u001b]0;title" in screen("datasets", "-n", "1")
    assert r"[red]\u001b]0;title\u0007.csv.gz: No such" in screen("upload", f"{file}.gz", status=1)
    assert f"a{ODD},y{ODD}," in shell.out("predict", model, file)  # a file keeps its cells as they were


@pytest.mark.parametrize("ref", ["{id}?x=1", "{id}#x", "{id}/export", "x/../{id}", "%6d{rest}", "..", ""])
def test_an_id_is_never_read_as_more_of_the_url(shell, loans, ref):
    ref = ref.format(id=loans, rest=loans[1:])
    assert repr(ref) in shell.error("show", ref)


def test_a_narrow_terminal_parts_a_rule_only_between_its_conditions(shell, api):
    [rule] = RULE_SET["rules"]
    odd = {**RULE_SET, "labels": ["good", "A AND B"], "base": None, "rules": [{**rule, "label": "A AND B"}]}
    terminal = shell.terminal("show", api.import_model(odd)["id"], columns=48)
    assert terminal.end() == 0
    assert (
        'r1  IF months > 24\n      AND purpose in {car, study, missing}\n      THEN "A AND B" +1.2\n' in terminal.text
    )


def test_a_label_outside_the_terminals_encoding_is_spelled_out(shell):
    rule_set = json.dumps(RULE_SET).replace("bad", "špatný")
    printed = shell.out("import", shell.write("czech.json", rule_set), PYTHONIOENCODING="ascii")
    assert r"THEN \u0161patn\xfd +1.2" in printed
