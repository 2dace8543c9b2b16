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
    telling_chi_squared: float = 10.0
    """What a cut where the labels change must reach to get a bin."""
    step_ranges: tuple[tuple[float, float], ...] = (
        *((0.02, 0.98), (0.02, 0.9), (0.02, 0.75), (0.02, 0.5), (0.02, 0.25), (0.1, 0.9)),
        *((0.1, 0.98), (0.25, 0.98), (0.5, 0.98), (0.75, 0.98), (0.25, 0.75), (0.9, 0.995)),
    )
    """The quantiles between which a stepped condition may run. The first is the whole column."""
    most_steps: int = 10

    # What a condition must gain

    least_price: float = 0.2
    price_per_log_thresholds: float = 0.7
    price_per_log_subsets: float = 1.7
    steps_price: float = 0.0
    part_range_price: float = 1.5
    """For steps over less than the whole column."""
    missing_price: float = 3.0
    """For letting a missing value pass."""
    feature_price_per_log_pairs: float = 2.5
    ratio_price: float = 2.0
    feature_share: float = 0.001
    """The share of the deviance that a feature must explain beyond its inputs."""
    least_share: float = 0.00017
    """On a large table nearly any condition is significant. To be worth reading it must also explain this share."""
    doubt_price: float = 1.2
    """Scales the surcharge on a column that says nothing of the label on its own."""
    doubt_span: float = 8.0
    """The evidence, as -2 ln p, over which a column goes from wholly doubted to trusted."""
    strong_evidence: float = 50.0
    """Where no column reaches this, all effects are faint, and a column's silence says little."""
    ample_deviance: float = 2000.0
    """A table with less is small: its real effects gain little, so its prices fall with its deviance."""
    small_table_power: float = 0.5
    clean_rule_price: float = 3.0
    """Where rules leave little of the deviance, one more mends few rows, however small the table."""
    repeat_price: float = 2.0
    """For a further rule on a column that has a stepped rule."""
    merge_share: float = 0.012
    """Of what several rules on a column gain, the share that one stepped rule in their place may lose."""
    least_length_price: float = 1.5
    length_price_per_noise: float = 16.0

    # How weights are held towards 0

    least_l2: float = 0.5
    l2_per_noise: float = 12.0
    small_table_l2_power: float = 0.2
    release_price: float = 18.0
    """What a weight must save to be held by `least_l2` alone."""
    search_l2: float = 3.0
    """A stronger L2 would hide from the search the small, sure rules that the fit releases from it."""

    # The guard against chance

    luck_at_first: float = 1.2
    luck_per_rule: float = 1.1
    luck_per_further_condition: float = 2.0
    """These three, times the log of the number of bins, are what rules seldom gain on random labels."""
    luck_share: float = 0.4
    """This share of a rule's price is taken to be luck in its gain, and its weight is lowered to match."""
    most_discount: float = 0.6
    aside_share: float = 0.025
    """A rule that saves less of what the strongest does must outdo luck by itself."""
    faint_share: float = 0.05
    """Rules that explain less of the deviance, and barely pass, may be one lucky rule that carries the rest."""
    lenience: float = 0.8
    """The share of their luck that other rules must gain, since wrongly dropping them loses much."""
    unproven_conditions: float = 100.0
    """Over the root of the deviance, the conditions that are kept though they gain no more than luck would."""
    unproven_shrinkage: float = 0.01
    """Their L2 is at least this share of the deviance."""

    # The search

    sample_rows: int = 4096
    sample_share: float = 1 / 16
    """A larger table needs a larger sample to show the narrow rules that it can afford."""
    sample_noise_power: float = 0.6
    """Prices rise with a sample's noise, but less than in step, as part of them is not for chance."""
    wide_founders: int = 64
    mutation_chance: float = 0.3
    steps_mutation_chance: float = 0.25
    category_smoothing: float = 3.0
    """Categories are ranked as if each had this much more curvature, so that small ones do not lead by luck."""
    finalists: int = 4
    many_patterns: int = 50_000
    """With more, a trial takes most of the time, and the rows are enough for an estimate to pick the one rule."""
    finalist_share: float = 0.6
    finalist_slack: float = 5.0
    """Of the gain of the fittest rule that can be read, what a runner-up must promise, less the slack, for a trial."""
    digit_price: float = 1.0
    """A threshold gets another digit only where that tells rows apart."""
    near_copy: float = 0.8
    """Two rules that share a weight halve its penalty, so the fit would buy such correlated ones if it could."""
    near_copy_with_steps: float = 0.95
    """Steps and a threshold on one column correlate strongly, and yet differ in shape."""
    clean_share: float = 0.3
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

    # Which label a rule speaks for

    rare_share: float = 0.25
    widest_for_rare: float = 0.85
    """A rule speaks for a rare label unless it would then count for more than this share of the rows."""
    widest_rising: float = 0.65
    """Steps rise unless they would then count for more than this share of the rows."""


TUNING = Tuning()
