"""A check-in service for people who have agreed to be enrolled.

    pip install ".[photos]" fastapi gunicorn uvicorn-worker
    export GALLERY=team.db TOKEN=$(openssl rand -hex 16)
    gunicorn --chdir examples --preload --workers 2 -k uvicorn_worker.UvicornWorker service:app

    alias call='curl --oauth2-bearer $TOKEN'
    call --data-binary @ada.jpg localhost:8000/people/Ada
    call --data-binary @door.jpg localhost:8000/check-in
    call -X DELETE localhost:8000/people/Ada

Pictures come as the request's body. A multipart upload would be spooled to a temporary file.
"""

import os
import secrets
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from occluface import Gallery, ImageError

TOKEN = os.environ["TOKEN"].encode()
LARGEST_PICTURE = 30_000_000

# Opened once, before the fork. Every worker and thread shares it, and sees the others' changes.
gallery = Gallery(os.environ["GALLERY"])


async def authorise(bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> None:
    if not secrets.compare_digest(bearer.credentials.encode(), TOKEN):
        raise HTTPException(401, "wrong token")


async def read_picture(request: Request) -> bytes:
    picture = bytearray()
    async for chunk in request.stream():
        picture += chunk
        if len(picture) > LARGEST_PICTURE:
            raise HTTPException(413, f"a picture may have at most {LARGEST_PICTURE} bytes")
    return bytes(picture)


Picture = Annotated[bytes, Depends(read_picture)]
app = FastAPI(title="Check-in", dependencies=[Depends(authorise)])


@app.exception_handler(ImageError)
async def unusable_picture(request: Request, error: ImageError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 422)


# The routes are plain functions, so FastAPI runs them on threads, where searches go in parallel.
@app.post("/people/{name}")
def enrol(name: str, picture: Picture) -> dict[str, object]:
    if not name.strip():
        raise HTTPException(422, "the name is blank")
    done = gallery.enroll(name, picture)
    return {"images": done.images, "looks_like": done.looks_like}


@app.delete("/people/{name}", status_code=204)
def erase(name: str) -> None:
    try:
        gallery.remove(name)
    except KeyError:
        raise HTTPException(404, "not enrolled") from None


@app.post("/check-in")
def check_in(picture: Picture) -> dict[str, object]:
    # Scores and candidates stay here: they would show a stranger whom to imitate, and how well.
    match = gallery.identify(picture)
    return {"status": match.status, "name": match.label}
