"""Fitting, and what it gives: a posterior with its model and data, its forecasts and its file."""
