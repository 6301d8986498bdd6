"""Wavelet, Gramian, recurrence and Markov images of light curves."""

from lcplug_core import require_api

require_api(1)
