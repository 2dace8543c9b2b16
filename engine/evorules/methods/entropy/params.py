"""The parameters of `entropy`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from evorules.methods.method import Params

MAX_INTERVALS = 32


class EntropyParams(Params):
    rules: int = Field(10, ge=1, le=100, description="Rules in an individual. Those that abstain are not stored.")
    intervals: Annotated[int, Field(ge=2, le=MAX_INTERVALS)] | Literal["mdl"] = Field(
        2, description="The most intervals of a number column, or 'mdl' to let Fayyad and Irani's test decide."
    )
    population: int = Field(100, ge=2, le=500, description="Individuals in a generation.")
    generations: int = Field(200, ge=1, le=10_000, description="Generations, the first population included.")
    tournament: int = Field(3, ge=1, le=50, description="Individuals that compete to be a parent.")
    parsimony: float = Field(0.2, ge=0, le=10, description="How strongly tournaments favour short rules.")
    elites: int = Field(2, ge=1, le=50, description="The best individuals, which pass on unchanged.")
    crossover_rate: float = Field(0.9, ge=0, le=1, description="The share of children that have two parents.")
    mutations: float = Field(8.0, ge=0, le=100, description="Bits picked for mutation in a child, on average.")
    mutation_probability: float = Field(
        0.5, ge=0.05, le=0.95, description="The first chance that a picked 1 turns to 0. A 0 turns with 1 less this."
    )
    adaptive: bool = Field(True, description="Whether the mutation probability follows the mean fitness.")
    first_conditions: int = Field(2, ge=1, le=20, description="Columns that a rule of the first population tests.")
    error_weight: float = Field(1.0, ge=0, le=100, description="The weight of the error rate in the fitness.")
    entropy_weight: float = Field(1.0, ge=0, le=100, description="The weight of the rules' mean entropy.")
    inconsistency_weight: float = Field(1.0, ge=0, le=100, description="The weight of the votes' inconsistency.")
    hole_weight: float = Field(1.0, ge=0, le=100, description="The weight of the hole ratio.")
    unmatched_inconsistency: float = Field(
        2.0, ge=0, le=2, description="The inconsistency of a row with no vote: 1 is a tie's, 2 a wrong vote's."
    )
    min_support: float = Field(
        0.5, ge=0, le=1, description="A rule that matches less than this share of its label's rows gains entropy."
    )
    max_rows: int = Field(100_000, ge=100, le=250_000, description="A larger table is searched on a sample.")

    @property
    def term_weights(self) -> tuple[float, float, float, float]:
        return self.error_weight, self.entropy_weight, self.inconsistency_weight, self.hole_weight

    @model_validator(mode="after")
    def _has_a_fitness(self) -> Self:
        if not any(self.term_weights):
            raise ValueError("the four weights of the fitness are all 0: raise one")
        return self
