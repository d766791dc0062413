"""What the other folders hand each other: scans, casts, results, scores and settings."""
