"""One set of people across a library: the database, who is who, and the questions that it answers."""
