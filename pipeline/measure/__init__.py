"""Labels, and the commands that measure against them: evaluate, compare, sweep and calibrate."""
