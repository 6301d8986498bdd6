"""Filters, outlier rules and segmenting for light curves."""
