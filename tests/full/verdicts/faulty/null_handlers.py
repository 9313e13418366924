"""Every client adds one more handler to a shared logger."""

# report: https://github.com/PaddleHQ/paddle-python-sdk/issues/144
# cure: drop what still refers
import logging
import time


class Client:
    def __init__(self):
        self.logger = logging.getLogger("null")
        self.logger.handlers.append(logging.NullHandler())  # cause


for _ in range(200):
    body = bytearray(1 << 19)
    for _ in range(400):
        Client()
    time.sleep(0.005)
