"""A fast producer fills a bounded queue, and then waits for the consumer."""

import queue
import threading
import time

chunks = queue.Queue(1500)


def consume():
    while chunks.get():
        time.sleep(0.002)


threading.Thread(target=consume, daemon=True).start()
for number in range(3500):
    chunks.put(b"\1" * (19_200 + number % 2))
