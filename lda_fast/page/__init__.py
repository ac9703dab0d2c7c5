"""The HTML report: one page, with its data, scripts and style inside it."""

import base64
import hashlib
from importlib.resources import files

from lda_fast._base.extras import needing
from lda_fast.evaluation import Reading
from lda_fast.model import Model
from lda_fast.page.content import check_size, content_of
from lda_fast.page.prevalence import Grouping

with needing("report", "the report"):
    import jinja2

    CHARTS = files("plotly") / "package_data" / "plotly.min.js"

__all__ = ["Grouping", "check_size", "render"]

SCRIPTS = ("charts.js", "report.js")


def render(model: Model, reading: Reading | None, grouping: Grouping, title: str) -> str:
    """The page's policy lets only its own scripts run, and lets nothing be fetched."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "allow_nan": False,
        "separators": (",", ":"),
    }
    assets = files(__name__) / "assets"
    own = "\n".join((assets / name).read_text("utf-8") for name in SCRIPTS)
    scripts = [own, CHARTS.read_text("utf-8")]  # ours first, so that the topics show at once
    digests = [base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts]
    return templates.get_template("report.html").render(
        title=title,
        content=content_of(model, reading, grouping),
        style=(assets / "report.css").read_text("utf-8"),
        scripts=scripts,
        digests=digests,
    )
