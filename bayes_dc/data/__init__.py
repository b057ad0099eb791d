"""From files to validated tables. Imports point up this list.

- Words: `columns`, `cells`, `layouts` and `bookmakers` know what names and texts mean.
- Files: `cache`, `openfootball` and `grids` turn any source into a grid of text.
- Sheets: `sheets` finds a grid's header, and `names`, `dates` and `fixtures` read what all tables share.
- Parts: `outcomes`, `repeats` and `lookalikes` for results; `prices` and `bets` for odds.
- Tables: `matches`, `odds` and `covariates` are the readers, and `books` groups a table of odds.

Apart from reading, `downloads` fetches the open sets with the help of `internationals`, and `example` invents a league.
"""
