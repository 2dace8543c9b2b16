"""Muntean et al.'s Tables 2 to 5."""

from benchmarks.pages import markdown
from benchmarks.papers.trials import Learner, Protocol, Results, Trial, learner
from benchmarks.peers import has_weka

PROTOCOLS = tuple(Protocol(table, tuple(range(1, 11))) for table in ("australian", "bupa", "cleveland", "pima"))

Row = tuple[str, Learner | tuple[str, ...]]
"""A title, and a learner to run or the published figures."""

COVERING = learner("covering")
WEKA = learner("JRip"), learner("PART")
TABLES: dict[str, list[Row]] = {
    "accuracy": [
        ("`covering`", COVERING),
        ("The paper's default run (Table 2)", ("74.49 ± 8.01", "61.73 ± 5.16", "49.67 ± 5.01", "69.35 ± 4.41")),
        ("The paper's best (Table 5)", ("79.03", "64.05", "54.59", "73.96")),
        ("JRip", WEKA[0]),
        ("JRip in the paper", ("75.52", "59.42", "53.30", "74.53")),
        ("PART", WEKA[1]),
        ("PART in the paper", ("79.53", "60.72", "52.45", "75.04")),
        ("`weighted`", learner("weighted")),
    ],
    "crossover": [
        ("2 points", COVERING),
        ("2 points in the paper", ("74.78 ± 9.94", "61.01 ± 6.67", "48.36 ± 13.16", "70.06 ± 6.99")),
        ("3 points", learner("covering", crossover_points=3)),
        ("3 points in the paper", ("52.62 ± 9.81", "60.00 ± 7.91", "75.21 ± 5.21", "68.89 ± 4.31")),
    ],
    "cycles": [
        ("100 cycles", COVERING),
        ("100 in the paper", ("72.39 ± 6.53", "61.73 ± 9.49", "51.96 ± 7.16", "69.87 ± 8.22")),
        ("1,000 cycles", learner("covering", generations=1000)),
        ("1,000 in the paper", ("74.13 ± 6.57", "60.28 ± 8.17", "50.00 ± 7.73", "72.07 ± 5.62")),
        ("10,000 cycles", learner("covering", generations=10_000)),
        ("10,000 in the paper", ("72.31 ± 7.47", "60.43 ± 7.03", "49.67 ± 12.62", "69.09 ± 5.59")),
    ],
}


def trials() -> list[Trial]:
    learners = [source for rows in TABLES.values() for _, source in rows if isinstance(source, Learner)]
    return [(protocol, tried) for tried in learners if tried not in WEKA or has_weka() for protocol in PROTOCOLS]


def tables(results: Results) -> dict[str, str]:
    header = ["Accuracy, %", *(protocol.table for protocol in PROTOCOLS), "Conditions"]
    return {
        name: markdown(header, ([title, *_cells(source, results)] for title, source in rows))
        for name, rows in TABLES.items()
    }


def _cells(source: Learner | tuple[str, ...], results: Results) -> list[str]:
    if not isinstance(source, Learner):
        return [*source, ""]
    if (PROTOCOLS[0], source) not in results:
        return [*["needs Weka"] * len(PROTOCOLS), ""]
    own = [results[protocol, source] for protocol in PROTOCOLS]
    return [*map(str, own), f"{sum(result.conditions.mean() for result in own) / len(own):.0f}"]
