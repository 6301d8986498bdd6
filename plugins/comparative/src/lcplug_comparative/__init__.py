"""A library of time-series features, their greedy selection and a Gaussian classifier."""

from lcplug_core import require_api

require_api(1)
