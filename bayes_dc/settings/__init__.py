"""One file of settings, which names some competitions and their data. `update`, `card` and `backtest` all take it."""
