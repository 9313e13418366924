"""A WSGI app that keeps some weights, and takes one big buffer per request."""

WEIGHTS = bytearray(5_000_000)


def app(environ, start_response):
    start_response("200 OK", [])
    return [b"%d" % len(bytearray(3_000_000))]
