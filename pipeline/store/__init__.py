"""What is kept on disk: scans, results, cast folders, labels and corrections."""
