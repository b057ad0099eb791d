"""Leagues and tournaments: their rules as data, and one engine that plays them."""
