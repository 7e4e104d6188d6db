"""Garbage collector settings, which save a fifth of the CPU time of a cycle that files one message."""

import atexit
import gc


def collect_less_often() -> None:
    """Call at an entry point, before the large imports.

    The libraries make a great many objects that last as long as the process. By default the collector
    walks them again and again, and once more at exit.
    """
    gc.set_threshold(1_000_000)  # more objects than such a cycle makes
    atexit.register(gc.freeze)
