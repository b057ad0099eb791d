"""Holding our probabilities against prices, and what the record says about acting on them."""
