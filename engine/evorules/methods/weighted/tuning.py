"""Every tuned constant of `weighted`. Prices, gains and penalties are in units of deviance.

They are the same for all tables. `python -m benchmarks.tuning` measures a change to any of them, on shuffles of the
benchmark tables that are not reported on.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # Bins and steps

    even_bins: int = 24
    chi_square_splits: int = 16
    least_chi_square: float = 10.0
    """What a cut where the labels change must reach to get a bin."""
    step_ranges: tuple[tuple[float, float], ...] = (
        *((0.02, 0.98), (0.02, 0.9), (0.02, 0.75), (0.02, 0.5), (0.02, 0.25), (0.1, 0.9)),
        *((0.1, 0.98), (0.25, 0.98), (0.5, 0.98), (0.75, 0.98), (0.25, 0.75), (0.9, 0.995)),
    )
    """The quantiles between which a stepped condition may run. The first is the whole column."""
    most_steps: int = 10

    # What a condition must gain

    price_per_log_thresholds: float = 0.7
    price_per_log_subsets: float = 1.7
    missing_price: float = 3.0
    """For letting a missing value pass."""
    feature_price_per_log_pairs: float = 2.5
    feature_share: float = 0.001
    """The share of the deviance that a feature must explain beyond its inputs."""
    least_share: float = 0.00017
    """On a large table nearly any condition is significant. To be worth reading it must also explain this share."""
    ample_deviance: float = 2000.0
    """A table with less is small: its real effects gain little, so its prices fall with its deviance."""
    small_table_power: float = 0.5
    clean_rule_price: float = 3.0
    """Where rules leave little of the deviance, one more mends few rows, however small the table."""
    least_length_price: float = 1.5
    length_price_per_noise: float = 16.0

    # How weights are held towards 0

    least_l2: float = 0.5
    l2_per_noise: float = 12.0
    release_price: float = 18.0
    """What a weight must save to be held by `least_l2` alone."""
    search_l2: float = 3.0
    """A stronger L2 would hide from the search the small, sure rules that the fit releases from it."""

    # The guard against chance

    luck_at_first: float = 1.2
    luck_per_rule: float = 1.1
    luck_per_further_condition: float = 2.0
    """These three, times the log of the number of bins, are what rules seldom gain on random labels."""
    faint_share: float = 0.05
    """Rules that explain less of the deviance, and barely pass, may be one lucky rule that carries the rest."""
    lenience: float = 0.5
    """The share of their luck that other rules must gain, since wrongly dropping them loses much."""
    unproven_conditions: float = 100.0
    """Over the root of the deviance, the conditions that are kept though they gain no more than luck would."""

    # The search

    sample_rows: int = 3000
    sample_share: float = 1 / 16
    """A larger table needs a larger sample to show the narrow rules that it can afford."""
    quick_starts: int = 1
    starts: int = 20
    wide_starts: int = 64
    """The random starts of a voter's search, of a thorough one, and of one more before it gives up."""
    category_smoothing: float = 3.0
    """Categories are ranked as if each had this much more hessian, so that small ones do not lead by luck."""
    finalists: int = 4
    many_patterns: int = 50_000
    """With more, a trial takes most of the time, and the rows are enough for an estimate to pick the one rule."""
    digit_price: float = 1.0
    """A threshold gets another digit only where that tells rows apart."""
    near_copy: float = 0.8
    """Two rules that share a weight halve its penalty, so the fit would buy such correlated ones if it could."""
    near_copy_with_steps: float = 0.95
    """Steps and a threshold on one column correlate strongly, and yet differ in shape."""
    clean_share: float = 0.35
    """Where the rules leave less of the deviance, more search pays. On a noisier table it only overfits."""
    first_noise: float = 0.6
    """The first rules are sought as if they left this share, or none might pay for its length."""
    first_length_share: float = 0.2
    """Of the last rule's gain, what each further condition must gain while the first rules are sought."""
    most_revisions: int = 4
    revision_progress: float = 0.9
    """The rules are revised again while that leaves less than this share of the deviance before."""
    many_labels: int = 10
    """With more, each label's rules are sought against the rest, as a joint fit for each trial costs their square."""

    # Features

    most_paired_columns: int = 100
    like_spread: float = 4.0
    like_centre: float = 2.0
    """Two columns are of like scale if their spreads are within that factor, and their means this many spreads."""
    least_amount_bins: int = 10
    least_positive_share: float = 0.8
    """A ratio's columns have that many bins, and the one that divides is above 0 in this share of its rows."""
    feature_margin: float = 1.1
    """A feature must gain this many times what its two columns do, or it may only be their sum."""
    order_share: float = 0.1
    """Of that gain, by how much a ratio must beat its inverse, where that is the usual order."""

    # The vote

    voters: int = 10
    voters_share: float = 0.6
    voters_rows: int = 1200
    """A voter gets that share of each label's rows, but of a large label only so many, or a 40th of the table."""
    voters_rules: int = 15
    voters_price: float = 0.28
    voters_shrinkage: float = 2.0
    """These two scale a voter's prices and its L2."""
    slope_prior: float = 1.5
    """The precision of the belief that the vote needs no calibration."""
    sure_share: float = 0.2
    """A voter that leaves less of the deviance of unseen rows shows that there is no noise to take out."""
    combinations_share: float = 0.5
    """Where combinations do more of the voters' work, one thorough fit is tried too."""
    sure_lead: float = 1.5
    """So it is where a combination's rows have log-odds this far above the vote's."""
    thorough_share: float = 0.6
    """The thorough fit wins for sure if it leaves no more than this share of what the vote leaves."""
    rules_per_label: int = 8
    """The most rules of a thorough fit, unless `max_rules` says otherwise."""

    # The front

    size_price: float = 0.02
    size_power: float = 0.44
    """A condition of the default must save that factor times this power of what the vote saves."""
    combination_toll: float = 2.0
    """In those prices, what a rule on several columns costs the reader."""
    reach: float = 2.0
    """The largest set is this many times a voter's size."""
    choice_share: float = 0.35
    """How far the choice of rules follows the labels themselves, and not the vote."""
    trusted_deviance: float = 20_000
    """On a table of this deviance, the weights follow the labels and the vote equally."""
    repeat_toll: float = 0.6
    """What two rules on one column cost on an ample table, and twice that with steps, or they follow its ripples."""
    silence_toll: float = 3.0
    silence_span: float = 8.0
    strong_evidence: float = 50.0
    """A column is trusted once its evidence, as -2 ln p, passes that span. Where none is this strong, all are."""


TUNING = Tuning()
