"""Write a file of settings that forecasts some competitions from open data.

examples:
  bayes-dc init premier-league la-liga
  bayes-dc update
"""

from argparse import ArgumentParser, Namespace

from bayes_dc.cli import options, output
from bayes_dc.errors import BayesDCError
from bayes_dc.files import KEPT, has_content, write_atomically


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "competitions", nargs="+", metavar="NAME", help="built-in names, as `bayes-dc rules` lists them"
    )
    options.add_output(parser, "default forecasts.toml", "forecasts.toml")


def run(args: Namespace) -> None:
    from bayes_dc.settings.starter import starter_text

    output.check_output(args, None)
    text = starter_text(args.competitions).encode()
    if has_content(args.output) and not args.force and args.output.read_bytes() != text:
        raise BayesDCError(f"{args.output} exists, {KEPT}")
    write_atomically(args.output, text)
    output.say(f"Wrote {args.output}. For the site, run: bayes-dc update {args.output}")
