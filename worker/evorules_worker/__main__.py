"""The worker that `evorules serve` starts."""

from evorules_worker.embedded import run_embedded

if __name__ == "__main__":
    run_embedded()
