"""One request of a signed-in reader."""

from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from wellworn.base.errors import WellwornError
from wellworn.memory import Memory
from wellworn.web.rendering import address, templates


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.memory: Memory = request.app.state.memory

    @property
    def name(self) -> str:
        """The id or name in the path."""
        return str(self.request.path_params["name"])

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these parameters that have a value."""
        return {name: value for name in names if (value := self.text(name))}

    def text(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def number(self, name: str) -> int:
        written = self.text(name) or "0"
        if not (written.isdecimal() and len(written) < 10):
            raise WellwornError(f"The address gives {written!r} for {name!r}, which is not a count.")
        return int(written)

    def changed(self, **parameters: object) -> str:
        """This page's address with other parameters. An empty one is dropped."""
        query = address("", "", **(dict(self.request.query_params) | parameters))
        return query or "?"

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        return HTMLResponse(templates.get_template(f"{template}.html").render(context, visit=self), status)
