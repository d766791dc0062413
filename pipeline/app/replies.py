"""The forms of the app's requests and replies."""

from typing import Annotated, TypeVar

from flask import Response, abort, request
from pydantic import BaseModel, Field
from pydantic_core import to_json

from pipeline.base.limits import MAX_NAME_LETTERS

Body = TypeVar("Body", bound=BaseModel)
Name = Annotated[str, Field(max_length=MAX_NAME_LETTERS)]


def body(model: type[Body]) -> Body:
    """Only JSON is taken, which another page's form cannot send."""
    return model.model_validate(request.get_json())


def json_reply(value: object, status: int = 200) -> Response:
    return Response(to_json(value), status, mimetype="application/json")


def jpeg(content: bytes | None) -> Response:
    reply = Response(content or abort(404), mimetype="image/jpeg", headers={"Cache-Control": "private, no-cache"})
    reply.add_etag()
    reply.make_conditional(request)
    return reply
