"""Results against labelled shots: metrics and the sweep."""
