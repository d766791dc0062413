"""Running many films, here or on Ray, and keeping each OUT with its film."""
