"""Builds the command and the interposer into the wheel, with the libraries that they need.

The wheel installs bin/tarn, and the rest in libexec/tarn/, which the command finds from there.
"""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PRIVATE = "libexec/tarn"
INTERPOSER = "libtarn-preload.so"
# These are opened at run time, so ldd does not list them.
OPENED = [f"libunwind-{platform.machine()}.so.8", "libmicrohttpd.so.12"]
GLIBC = re.compile(r"ld-linux|lib(c|m|dl|pthread|rt)\.so")
# Debian packages whose code is compiled in, rather than loaded.
EMBEDDED = ["libjemalloc-dev", "libiberty-dev", "uthash-dev", "libdlpack-dev"]
LEFTOVERS = shutil.ignore_patterns("*.o", "*.lo", "*.la", ".deps", ".libs", ".dirstamp")


def run(*command: str | Path, cwd: Path | None = None) -> None:
    if subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL).returncode != 0:
        sys.exit(f"tarn: {command[0]} failed; scripts/install-deps --build installs what it needs")


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})


def compile_in(source: Path, scratch: Path) -> Path:
    """Builds a copy, as the source may be read-only, configured in place, or in an odd path."""
    missing = [tool for tool in ("autoreconf", "make", "cc") if shutil.which(tool) is None]
    if missing:
        sys.exit(f"tarn: building needs {', '.join(missing)}; run scripts/install-deps --build")
    included = re.findall(r"^include (\w+)/", (source / "Makefile.am").read_text(), re.MULTILINE)
    for folder in {"m4", *included}:
        shutil.copytree(source / folder, scratch / folder, ignore=LEFTOVERS)
    for name in ("configure.ac", "Makefile.am"):
        shutil.copy(source / name, scratch)
    build = scratch / "build"
    build.mkdir()
    run("autoreconf", "--install", "--force", cwd=scratch)
    run("../configure", "--quiet", "--prefix=/", f"--libdir=/{PRIVATE}", cwd=build)
    # An RPATH, unlike a RUNPATH, also wins over a conda environment's LD_LIBRARY_PATH.
    flags = f"LDFLAGS={os.environ.get('LDFLAGS', '')} -Wl,--disable-new-dtags"
    make = ["make", "--silent", f"--jobs={os.cpu_count() or 1}", flags]
    for target, folder in {"tarn": f"$ORIGIN/../{PRIVATE}", INTERPOSER: "$ORIGIN"}.items():
        run("env", f"LD_RUN_PATH={folder}", *make, target, cwd=build)
    return build


def libraries_of(file: Path) -> dict[str, Path]:
    """What the loader brings in for the file, by soname, leaving out glibc."""
    found = re.findall(r"^\s*(\S+) => (/.*) \(0x", output_of("ldd", file), re.MULTILINE)
    return {name: Path(path) for name, path in found if not GLIBC.match(Path(name).name)}


def bundle(command: Path, private: Path) -> list[Path]:
    """Copies the libraries beside the interposer, and returns their originals."""
    libraries = libraries_of(command)
    for name in OPENED:
        path = Path(output_of("cc", f"-print-file-name={name}").strip())
        libraries.update({name: path, **libraries_of(path)})
    for name, path in libraries.items():
        shutil.copy(path, private / name)
        run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", private / name)
    return list(libraries.values())


def package_of(library: Path) -> str:
    # A pattern, because dpkg may know a file of /usr/lib by its name in /lib.
    pattern = "*/" + "/".join(library.resolve().parts[-2:])
    return output_of("dpkg-query", "--search", pattern).split(": ")[0]


def collect_notices(libraries: list[Path], folder: Path) -> None:
    folder.mkdir()
    packages = sorted({*EMBEDDED, *map(package_of, libraries)})
    for name in (package.split(":")[0] for package in packages):
        notice = Path("/usr/share/doc", name, "copyright").read_bytes()
        (folder / f"{name}.copyright").write_bytes(notice)
        for cited in re.findall(rb"/usr/share/common-licenses/[\w.-]*\w", notice):
            if os.path.isfile(cited):
                shutil.copy(cited.decode(), folder)
    line = "${Package}: apt-get source ${source:Package}=${source:Version}\n"
    (folder / "SOURCES").write_text(
        "The wheel holds code of these packages. The libraries are replaceable files in\n"
        f"{PRIVATE}/, changed only in their search path. To get their sources:\n\n"
        + output_of("dpkg-query", "--show", f"--showformat={line}", *packages)
    )


def manylinux_tag(files: list[Path]) -> str:
    """The tag of the newest glibc that any of the files asks for."""
    needs = output_of("readelf", "--version-info", "--wide", *files)
    minors = [int(minor) for minor in re.findall(r"Name: GLIBC_2\.(\d+)", needs)]
    minor = max(*minors, 36 if "GLIBC_ABI_DT_RELR" in needs else 28)
    return f"manylinux_2_{minor}_{platform.machine()}"


def has_debian_notices() -> bool:
    return all(Path("/usr/share/doc", name, "copyright").is_file() for name in EMBEDDED)


class NativeHook(BuildHookInterface):  # type: ignore[misc]  # hatchling is not beside the linters
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="tarn-wheel-")
        scratch = Path(self.scratch.name)
        build = compile_in(Path(self.root), scratch)
        tree, stem = scratch / "tree", f"tarn-{self.metadata.version}"
        command, private = tree / "bin/tarn", tree / PRIVATE
        command.parent.mkdir(parents=True)
        private.mkdir(parents=True)
        run("strip", "--strip-debug", build / "tarn", "-o", command)
        run("strip", "--strip-debug", build / INTERPOSER, "-o", private / INTERPOSER)
        shutil.copytree(Path(self.root, "packaging/monitoring"), tree / "share/tarn/monitoring")

        # One tree of data, not a script beside it, so that bin/ and libexec/ stay side by side.
        included = build_data["force_include"]
        included[str(tree)] = f"{stem}.data/data"
        if has_debian_notices():
            collect_notices(bundle(command, private), scratch / "notices")
            included[str(scratch / "notices")] = f"{stem}.dist-info/licenses/bundled"
            system = manylinux_tag([command, *private.iterdir()])
        else:
            self.app.display_warning(
                "tarn: found no Debian licence notices, so this wheel bundles no libraries "
                "and is for this machine only"
            )
            system = f"linux_{platform.machine()}"
        build_data.update(pure_python=False, tag=f"py3-none-{system}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
