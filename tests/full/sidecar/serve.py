import signal


def load():
    return b"w" * (48 << 20)


weights = load()
print("ready", flush=True)
signal.pause()
