"""Each session registers its close method with atexit, which keeps it and its log."""

# report: https://github.com/OpenHands/software-agent-sdk/issues/3136
# cure: drop what still refers
import atexit
import time


class Session:
    def __init__(self, number):
        self.events = [f"step {step} of session {number} " * 8 for step in range(400)]  # cause
        atexit.register(self.close)

    def close(self):
        self.is_open = False


for number in range(400):
    Session(number).close()
    time.sleep(0.01)
