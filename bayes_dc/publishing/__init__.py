"""A forecast site that one command keeps up to date, with a public record of what it said."""
