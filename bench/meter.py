"""Reads the costs of the process that serves a workload."""

import probe
from process import minor_faults, own_mib


class Meter:
    """Looks at this process. A workload that other processes serve overrides it."""

    def faults(self) -> int:
        return minor_faults()

    def resident_mib(self) -> float:
        return own_mib("VmRSS")

    def peak_mib(self) -> float:
        return own_mib("VmHWM")

    def identify(self) -> probe.Facts:
        return probe.identify()

    def close(self) -> None:
        pass
