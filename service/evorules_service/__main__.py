"""`python -m evorules_service` is the `evorules` command."""

from evorules_service.cli import main

if __name__ == "__main__":
    main()
