"""Bookmakers' books: their fair prices, their mistakes, and the choice of a reference bookmaker."""
