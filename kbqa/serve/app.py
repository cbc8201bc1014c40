"""The web application, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from kbqa.serve import protocols, routes
from kbqa.serve.access import Access
from kbqa.serve.guard import Guard, refused
from kbqa.serve.lanes import Lanes, Source
from kbqa.serve.limits import Limits
from kbqa.serve.refusals import Refusal
from kbqa.serve.schemas import Refused

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_LONGEST_MESSAGE = 500
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refused, "description": "The request is wrong, not allowed or past a limit."},
    503: {"model": Refused, "description": "The server is busy, or cannot read the knowledge base."},
}


def create_app(source: Source, access: Access, limits: Limits) -> FastAPI:
    lanes = Lanes(source, limits)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        try:
            await lanes.quick.start()
            yield
        finally:
            await lanes.stop()

    # The framework's own documentation pages load their scripts from other sites.
    app = FastAPI(
        title="kbqa",
        version=version("kbqa"),
        summary="Ask a knowledge base in English.",
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.lanes = lanes
    for router in (routes.router, protocols.router):
        app.include_router(router, responses=_REFUSALS)
    _add_files(app)
    _add_error_replies(app)
    if access.token:
        spec = app.openapi()
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        spec["security"] = [{"token": []}]
    app.add_middleware(Guard, access=access, upload_seconds=limits.upload_seconds)
    if access.origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=access.origins, allow_methods=["GET", "POST"], allow_headers=["Authorization"]
        )
    return app


def _add_files(app: FastAPI) -> None:
    """The page's files are read once, so no request names a file."""
    folder = Path(__file__).with_name("static")
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix in _MEDIA_TYPES}

    async def file(request: Request) -> Response:
        name = request.path_params.get("name") or ("docs.html" if request.url.path.endswith("/docs") else "index.html")
        if name not in files:
            raise HTTPException(404)
        return Response(files[name], media_type=_MEDIA_TYPES[Path(name).suffix])

    for path in ("/", "/docs", "/static/{name}"):
        app.add_route(path, file, include_in_schema=False)


def _add_error_replies(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    async def on_refusal(_: Request, error: Refusal) -> Response:
        return refused(error.status, error.message)

    @app.exception_handler(HTTPException)
    async def on_framework_refusal(request: Request, error: HTTPException) -> Response:
        headers = error.headers
        # The framework names only the first route's methods, and a path may have two routes.
        if error.status_code == 405 and (methods := app.openapi()["paths"].get(request.scope["path"])):
            headers = {"Allow": ", ".join(map(str.upper, methods))}
        return refused(error.status_code, f"{error.detail}. The API is described at /docs.", headers)

    @app.exception_handler(RequestValidationError)
    async def on_invalid_request(_: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return refused(415, "Send the body as application/json.")
        # A body is tried as both of its forms, and only one of them was meant.
        unmeant = "Question" if isinstance(error.body, dict) and "questions" in error.body else "Batch"
        faults = (f"{_place(fault['loc'])}: {fault['msg']}" for fault in error.errors() if unmeant not in fault["loc"])
        return refused(400, "; ".join(faults)[:_LONGEST_MESSAGE])


def _place(location: tuple[str | int, ...]) -> str:
    return ".".join(str(part) for part in location[1:] if part not in ("Question", "Batch")) or "body"
