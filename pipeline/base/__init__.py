"""What every other folder needs: errors, limits and progress."""
