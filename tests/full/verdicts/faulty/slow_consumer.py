"""Audio is captured faster than it is consumed, into a queue without a bound."""

# report: https://github.com/m96-chan/ProcTap/issues/46
# cure: drop what still refers
import queue
import threading
import time

chunks = queue.Queue()


def consume():
    while chunks.get():
        time.sleep(0.002)


threading.Thread(target=consume, daemon=True).start()
for _ in range(500):
    for _ in range(10):
        chunks.put(b"\1" * (19_200 + chunks.qsize() % 2))  # cause
    time.sleep(0.01)
