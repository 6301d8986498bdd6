"""Periods and features of sparse, multi-band light curves."""

from lcplug_core import require_api

require_api(1)
