"""How wary the learner is of large weights and long rules. The noisier the table, the more."""

from dataclasses import dataclass

from evorules.methods.weighted.logistic import LEAST_L2
from evorules.methods.weighted.params import WeightedParams


@dataclass(frozen=True)
class Caution:
    l2: float
    length_price: float  # for each of a rule's conditions after its first


def caution_for(unexplained: float, params: WeightedParams) -> Caution:
    """`unexplained` is the share of the deviance that the rules leave, from 0 to 1.

    Noisy tables predict best with short, shrunken rules; clean ones with long rules at full weight.
    """
    noise = unexplained**2
    return Caution(LEAST_L2 + 14 * noise * params.shrinkage, params.price * (1.5 + 10 * noise))
