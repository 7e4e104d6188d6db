"""Sorts mail into folders named after the patterns in its subjects."""

import atexit
import gc

# The libraries and word lists are a great many objects that last as long as the process. By default the
# collector walks them again and again, and once more at exit.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
