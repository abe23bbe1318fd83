"""What every back end is given, and what it gives back."""

from typing import Any, NamedTuple

import msgspec

from wellworn.base.errors import BusyError, WellwornError


class ModelError(WellwornError):
    """No usable reply. The work is still to be done."""


class BadReplyError(ModelError):
    """The model answered, but not as asked."""


class PassingError(ModelError):
    """The service is overloaded or out of reach, which may be over in a moment."""


class NotNowError(ModelError, BusyError):
    """No call was made: today's are used up, or the job is resting after a failure."""


class Request(NamedTuple):
    instructions: str
    material: str
    schema: dict[str, Any]
    seconds: float

    def overdue(self) -> ModelError:
        return ModelError(f"no answer in {self.seconds} seconds. To wait longer: wellworn config model_seconds N")


class Usage(msgspec.Struct):
    input_tokens: int = 0
    output_tokens: int = 0


class Answer(NamedTuple):
    text: str
    usage: Usage


def schema_of(reply: type) -> dict[str, Any]:
    """In the strict form that every provider takes: no references or defaults, and every field required."""
    (root,), definitions = msgspec.json.schema_components([reply], ref_template="{name}")

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        node = definitions.get(node.get("$ref", ""), {}) | node
        node = {key: value for key, value in node.items() if key not in ("$ref", "default", "title")}
        if "properties" in node:
            fields = {name: strict(field) for name, field in node["properties"].items()}
            node |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        if isinstance(node.get("items"), dict):
            node["items"] = strict(node["items"])
        if "anyOf" in node:
            node["anyOf"] = [strict(option) for option in node["anyOf"]]
        if all(isinstance(choice, str) for choice in node.get("enum", [None])):
            node["type"] = "string"
        return node

    return strict(root)
