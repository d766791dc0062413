"""Turn an embedder's similarities into likelihood ratios. Never imports `pipeline`."""
