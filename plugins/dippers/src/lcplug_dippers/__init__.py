"""Dips, bursts and the discs of young stars."""

from lcplug_core import require_api

require_api(1)
