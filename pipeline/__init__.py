"""scene-actors: who is on screen, when, and how sure. The public functions are in `pipeline.api`."""
