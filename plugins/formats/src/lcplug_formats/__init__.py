"""Loaders for mission FITS files, survey tables, text and Parquet."""
