"""Jobs for a worker process, in a module that is quick to import."""

import sys
import time


def sleep(kb, seconds):
    time.sleep(seconds)
    return seconds


def crash(kb):
    sys.exit(3)
