"""The parameters of `covering`."""

from pydantic import Field

from evorules.methods.method import Constraints, Params


class CoveringParams(Params):
    max_rules: int | None = Field(None, ge=1, le=500, description="The most rules. Default: 5 for each label.")
    max_conditions: int = Field(6, ge=1, le=20, description="The most genes that a rule may have switched on.")
    population: int = Field(50, ge=2, le=1000, description="Rules in a generation.")
    generations: int = Field(100, ge=1, le=10_000, description="Generations in each search: the paper's cycles.")
    tournament: int = Field(3, ge=1, le=50, description="Rules that compete to be a parent.")
    crossover_points: int = Field(2, ge=0, le=10, description="Places where a child changes parent.")
    mutation_rate: float = Field(
        0.3, ge=0, le=1, description="The chance of each of a child's mutations: of a weight, an operator, a value."
    )
    threshold: float = Field(0.3, ge=0.01, le=0.99, description="A gene whose weight is under this is switched off.")
    bins: int = Field(16, ge=2, le=256, description="The even intervals that a number column is cut into.")
    sharpen: bool = Field(True, description="Move an evolved rule's thresholds to where the labels change.")
    evidence: float = Field(
        2.0, ge=0, le=1000, description="The G statistic that a condition needs, over ln(1 + the number of columns)."
    )
    price: float = Field(
        1.0, ge=0, le=1000, description="The training errors that a rule must save for each of its conditions."
    )
    max_rows: int = Field(100_000, ge=100, le=1_000_000, description="A larger table is searched on a sample.")

    @property
    def constraints(self) -> Constraints:
        return Constraints(self.max_rules)
