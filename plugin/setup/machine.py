"""The system, its processor and its GPU, and the build of torch that fits them."""

from __future__ import annotations

import os
import platform
import re
import shutil
import sys
from dataclasses import dataclass

from ...fairspace.errors import EngineError
from ..resources import tr
from .tools import Tools

# Up to the newest series that FairSpace is tested on, and whose CUDA builds are those named below.
TORCH_VERSIONS = ">=2.4,<2.14"
TORCH_INDEX = "https://download.pytorch.org/whl/"
# A mirror of that index, or `pip` for the index that pip itself is set to use.
INDEX_VARIABLE = "FAIRSPACE_TORCH_INDEX"
BUILDS = ("auto", "cpu", "cu126", "cu130")
# conda's names for the platforms.
WINDOWS = "win-64"
APPLE_SILICON = "osx-arm64"
LINUX = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
DARWIN_OF_MACOS_12 = 21


@dataclass(frozen=True)
class Machine:
    """`name` is the hardware's own platform, even where QGIS is emulated on it."""

    name: str

    @classmethod
    def here(cls) -> Machine:
        if sys.platform == "win32":
            return cls(WINDOWS)
        return cls.of(system=sys.platform, processor=platform.machine(), kernel=platform.version())

    @classmethod
    def of(cls, *, system: str, processor: str, kernel: str) -> Machine:
        if system == "darwin":
            _refuse_unfit_mac(processor=processor, kernel=kernel)
            return cls(APPLE_SILICON)
        if system == "linux" and processor in LINUX:
            return cls(LINUX[processor])
        text = tr(
            "PyTorch is not built for {} on {}. If you have a Python with torch, choose it in this dialog."
        )
        raise EngineError(text.format(system, processor))

    @property
    def is_mac(self) -> bool:
        return self.name == APPLE_SILICON

    def has_on_pypi(self, build: str) -> bool:
        """Whether pip's own torch will serve. It has MPS on macOS and CUDA 13 on Linux, but no CUDA on Windows."""
        return self.is_mac or build == "cpu" or (self.name != WINDOWS and build == "cu130")

    def torch_sources(self, build: str) -> list[list[str]]:
        """pip's arguments for each place to try in turn."""
        index = os.environ.get(INDEX_VARIABLE) or TORCH_INDEX
        if self.is_mac or index == "pip":
            return [[]]
        sources = [["--index-url", f"{index.rstrip('/')}/{build}"]]
        if self.has_on_pypi(build):
            sources.append([])
        return sources


def _refuse_unfit_mac(*, processor: str, kernel: str) -> None:
    # Under Rosetta the processor passes for Intel's, but the kernel's version tells.
    if processor != "arm64" and "ARM64" not in kernel:
        text = tr(
            "This Mac has an Intel processor. FairSpace needs PyTorch 2.4 or later, and PyTorch's last release for "
            "Intel Macs is 2.2, so nothing was downloaded. Use a Mac with Apple silicon, Windows or Linux. If you "
            "have a Python with a later PyTorch from elsewhere, choose it in this dialog."
        )
        raise EngineError(text)
    darwin = re.search(r"Kernel Version (\d+)", kernel)
    if darwin and int(darwin[1]) < DARWIN_OF_MACOS_12:
        raise EngineError(
            tr("FairSpace's libraries need macOS 12 or later. Update macOS, and run this again.")
        )


def build_for(driver: int, capability: float) -> str:
    """CUDA 13 needs driver 580 and a Turing GPU or later; CUDA 12.6 needs driver 525, and ends before Blackwell."""
    if driver >= 580 and capability >= 7.5:
        return "cu130"
    return "cu126" if driver >= 525 and 5 <= capability < 10 else "cpu"


def detect_build(tools: Tools) -> str:
    smi = shutil.which("nvidia-smi")
    if smi is None:
        return "cpu"
    answer = tools.run([smi, "--query-gpu=driver_version,compute_cap,name", "--format=csv,noheader"])
    found = re.search(r"^(\d+)[\d.]*, ([\d.]+),", answer.output, re.MULTILINE)
    build = build_for(driver=int(found[1]), capability=float(found[2])) if found else "cpu"
    if build == "cpu":
        tools.warn(
            tr(
                "The NVIDIA driver does not answer, or it or the GPU is too old for torch. The CPU will be used."
            )
        )
    return build
