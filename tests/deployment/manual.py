"""docs/operations.md, whose commands the tests run."""

import re

from tests.deployment.compose import ROOT

MANUAL = (ROOT / "docs" / "operations.md").read_text()


def commands(title):
    """The lines of the shell block whose first line is the comment `title`."""
    return re.search(rf"```sh\n# {title}\n(.*?)```", MANUAL, re.DOTALL)[1].splitlines()
