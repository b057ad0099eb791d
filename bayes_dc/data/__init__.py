"""From files to validated tables. Imports point up this list.

- `tables` turns any file into sheets of cells, and knows no football.
- `columns` names the columns of a table of matches, for the whole package.
- `layouts` knows what headers mean in each source, and finds the sheets that a reader needs.
- `matches` reads results, fixtures and team covariates.
- `odds` reads bookmakers' prices, and the bets that were taken.
- `sources` downloads the open data sets, and invents a league.
"""
