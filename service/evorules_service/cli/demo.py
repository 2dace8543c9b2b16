"""evorules demo"""


def demo() -> None:
    """Start a service for a moment, train on the example table, and print the rules and some predictions."""
    from evorules_service.example.tour import take_tour

    take_tour()
