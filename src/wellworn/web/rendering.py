"""The templates, and the small conversions that they use."""

from datetime import date, datetime
from pathlib import Path
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from wellworn.base.text import clip, plural
from wellworn.web import charts, markup

STATIC = Path(__file__).with_name("static")

Time = str | float | date


def local(time: Time) -> datetime:
    if isinstance(time, int | float):
        return datetime.fromtimestamp(time)
    return datetime.fromisoformat(str(time)).astimezone()


def day(time: Time) -> str:
    moment = local(time)
    return f"{moment.day} {moment:%b %Y}"


def recently(time: Time) -> str:
    """As briefly as a list can say it."""
    moment, today = local(time), date.today()
    days_ago = (today - moment.date()).days
    if days_ago in (0, 1):
        return "Yesterday" if days_ago else f"{moment:%H:%M}"
    return f"{moment.day} {moment:%b}" if 0 < days_ago < 300 else day(time)


def address(path: str, name: str = "", **parameters: object) -> str:
    query = urlencode({key: value for key, value in parameters.items() if value})
    return path + quote(name, safe="") + (f"?{query}" if query else "")


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals |= {"address": address, "charts": charts}
templates.filters |= {
    "local": local,
    "day": day,
    "recently": recently,
    "clock": lambda time: f"{local(time):%H:%M}",
    "plural": plural,
    "clip": clip,
    "gist": markup.gist,
    "markdown": markup.message_html,
    "highlighted": markup.highlighted,
}
