class CalibrationError(Exception):
    """Data that cannot give a trustworthy calibration. The message is written for the user."""
