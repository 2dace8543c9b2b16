"""Picks the first few causes that apply, in languages that cannot sort or loop.

Each code has a token of one width. The tokens of the causes that apply are joined, strongest first, and the text is
then cut into slots.
"""

from evorules.scoring.lowering import Cause, Program, Ruling


class Slots:
    def __init__(self, program: Program) -> None:
        factors: list[Ruling | Cause] = [*program.rulings, *program.causes]
        codes = dict.fromkeys(factor.code or factor.id for factor in factors)
        self.width = 1 + len(str(len(codes)))
        self._tokens = {code: f"c{at:0{self.width - 1}}" for at, code in enumerate(codes)}
        self.codes = {token: code for code, token in self._tokens.items()}

    def token(self, factor: Ruling | Cause) -> str:
        return self._tokens[factor.code or factor.id]

    def start(self, slot: int) -> int:
        """Counted from 1, as SQL and PMML do."""
        return 1 + slot * self.width
