"""Pixels to records: decoding, cuts, models, detection and embedding."""
