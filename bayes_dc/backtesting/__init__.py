"""Walk-forward forecasts, their scores, and what betting on them would have paid."""
