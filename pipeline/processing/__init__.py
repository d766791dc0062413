"""A film and a cast to a published result: what the commands share."""
