"""The worker that `evorules serve` starts."""

from evorules_store.loading import loading_for_good

if __name__ == "__main__":
    with loading_for_good():
        from evorules_worker.embedded import run_embedded
    run_embedded()
