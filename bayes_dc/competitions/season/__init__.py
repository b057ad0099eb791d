"""Finding the season of a competition that is meant, with its teams and its known matches."""
