"""The commands that need no fit: `fetch`, `rules`, and a site's `init` and `update`."""

from argparse import Namespace

import bayes_dc as dc
from bayes_dc.cli.options import given, pairs
from bayes_dc.cli.output import emit, note, say, show, table_text, write_for_editing
from bayes_dc.display import View, plain_table
from bayes_dc.errors import BayesDCError


def fetch(args: Namespace) -> None:
    from bayes_dc.data.sources.downloads import CREDITS
    from bayes_dc.data.tables.opening import age_of

    for season in args.season or [None]:
        path = dc.fetch(args.data_set, args.league, season, **given(args, "refresh", "timeout", "base_url"))
        say(path)
        note(f"Downloaded on {age_of(path)}.")
    note(CREDITS[args.data_set])


def rules(args: Namespace) -> None:
    from bayes_dc.competitions.rules.schema import built_in

    if args.competition is None:
        if args.fixtures or args.output:
            raise BayesDCError("Name a competition. `bayes-dc rules` alone lists them.")
        say(*built_in())
        note("For a tournament that is not yet drawn, start from the template: bayes-dc rules drawn-from-pots")
    elif args.fixtures:
        table = dc.competition_fixtures(args.competition, aliases=pairs("--alias", args.alias), start=args.start)
        if args.output:
            write_for_editing(args, table_text(args, table))
        else:
            emit(args, table, View(args.competition, tables=[plain_table(table)]))
    elif args.output:
        write_for_editing(args, dc.rules_text(args.competition))
    else:
        say(dc.rules_text(args.competition).removesuffix("\n"))


def init(args: Namespace) -> None:
    from bayes_dc.settings.starter import starter_text

    write_for_editing(args, starter_text(args.competitions))
    say(f"For the site, run: bayes-dc update {args.output}")


def update(args: Namespace) -> None:
    show(dc.update(args.settings, args.as_of)._view())
