"""Filling in the templates of a report or a site."""

import pandas as pd

from bayes_dc import __version__
from bayes_dc.display import templates
from bayes_dc.reports import newspaper


def render(template: str, /, **values: object) -> str:
    """The text of a template such as "reports/page".

    Beside the `values`, every template has `words` to format figures, `known` to test that a value is not missing, and
    `contents`, in which its sections list their headings.
    """
    page = templates().get_template(f"{template}.html.jinja")
    return page.render(values, words=newspaper, known=pd.notna, contents=[], version=__version__)
