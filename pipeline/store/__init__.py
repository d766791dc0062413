"""What is kept on disk: scans, results, settings, labels and corrections."""
