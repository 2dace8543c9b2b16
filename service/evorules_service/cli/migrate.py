"""evorules migrate"""

import typer


def migrate() -> None:
    """Bring the database's schema up to date."""
    from evorules_service.cli.startup import bring_up_to_date, database_name, load_settings

    settings = load_settings()
    bring_up_to_date(settings)
    typer.echo(f"{database_name(settings)} is up to date.")
