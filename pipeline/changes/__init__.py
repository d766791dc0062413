"""Every change by a user, from the command line or the app."""
