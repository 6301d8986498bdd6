"""Forests and boosting that predict from plain arrays."""
