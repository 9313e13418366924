"""Apps whose requests allocate next to nothing, but for /big: ping_app:wsgi and ping_app:asgi."""


def body(path):
    return b"%d" % sum(len(bytearray(1 << 20)) for _ in range(3 * (path == "/big")))


def wsgi(environ, start_response):
    start_response("200 OK", [])
    return [body(environ["PATH_INFO"])]


async def asgi(scope, receive, send):
    if scope["type"] == "http":
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": body(scope["path"])})
