import sys
import threading

from evorules_worker.running import Stopping


def test_a_second_signal_may_come_within_the_first_ones_handler():
    stopping = Stopping()

    def interrupted():
        # As a handler does, this runs in the same thread, here while the waiting threads are woken.
        sys.setprofile(lambda frame, *_: frame.f_code.co_name == "notify_all" and stopping.set())
        stopping.set()

    handler = threading.Thread(target=interrupted, daemon=True)
    handler.start()
    handler.join(10)
    assert not handler.is_alive()
    assert stopping.is_set()
