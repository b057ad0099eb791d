"""`python -m bayes_dc` is the `bayes-dc` command."""

from bayes_dc.cli import main

raise SystemExit(main())
