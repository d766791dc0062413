"""A film file to upright pictures and shots."""
