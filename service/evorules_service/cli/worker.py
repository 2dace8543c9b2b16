"""evorules worker"""

import typer

from evorules_store.loading import loading_for_good


def worker() -> None:
    """Run jobs, for the database and broker that are set. On SIGTERM or Ctrl-C, hand them back and stop."""
    with loading_for_good():
        from evorules_service.cli.startup import bring_up_to_date, load_settings

        settings = load_settings()
        from evorules_worker.running import run_worker

    if settings.database_url is None:
        bring_up_to_date(settings)
    raise typer.Exit(run_worker(settings))
