"""Presets (TOML) and fitted calibrations (JSON), installed as `pipeline.configs`."""
