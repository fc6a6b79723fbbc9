#!/usr/bin/env python3
"""Builds every stage's image, with Docker or Podman. It needs only Python and pip."""

import argparse
import hashlib
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

HERE = Path(__file__).parent
CONTEXT = HERE.parent / "build" / "containers"
_PLATFORMS = [
    f"--platform=manylinux{glibc}_x86_64" for glibc in ("_2_34", "_2_28", "_2_27", "_2_26", "_2_24", "_2_17", "2014")
]


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True)


def fetch_wheels(packages: set[str]) -> str:
    """For the image's Python, whichever this one is. Returns leukoflow's version."""
    pip = (sys.executable, "-m", "pip", "--quiet")
    dependencies = CONTEXT / "dependencies"
    product = CONTEXT / "product"
    shutil.rmtree(product, ignore_errors=True)
    run(*pip, "wheel", "--no-deps", "--wheel-dir", product, HERE.parent)
    target = "--only-binary=:all:", "--python-version=3.11", *_PLATFORMS
    run(
        *pip,
        "download",
        *target,
        "--dest",
        dependencies,
        "--constraint",
        HERE / "requirements.lock",
        "pip==25.2",
        *sorted(packages),
    )
    for name in ("requirements.lock", "trim.sh"):
        shutil.copy2(HERE / name, dependencies)
    return next(product.glob("*.whl")).name.split("-")[1]


def main() -> None:
    listed = tomllib.loads((HERE / "stages.toml").read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--engine", choices=["docker", "podman"], default="docker" if shutil.which("docker") else "podman"
    )
    parser.add_argument(
        "--registry", default="localhost", help="where the images are named to be, as Nextflow's --registry"
    )
    parser.add_argument("--base", help="a Debian image with Python 3.11, in place of the official one")
    parser.add_argument("--push", action="store_true")
    parser.add_argument("--sif", type=Path, help="also convert the images for Apptainer, into this folder")
    parser.epilog = "Any other option goes to the engine's build command."
    given, for_engine = parser.parse_known_args()
    version = fetch_wheels({*listed["every_stage"], *(name for own in listed["stages"].values() for name in own)})
    # Docker sees a change in a mounted file by itself. Podman needs telling.
    lock = hashlib.sha256((HERE / "requirements.lock").read_bytes() + (HERE / "trim.sh").read_bytes()).hexdigest()
    product = next((CONTEXT / "product").glob("*.whl")).stat().st_mtime_ns
    for stage, own in listed["stages"].items():
        image = f"{given.registry}/leukoflow/{stage}:{version}"
        arguments = {
            "PACKAGES": " ".join(listed["every_stage"] + own),
            "LOCK": lock,
            "PRODUCT": product,
            "STAGE": stage,
            "BASE": given.base,
        }
        flags = [f"--build-arg={name}={value}" for name, value in arguments.items() if value]
        run(
            given.engine,
            "build",
            "--quiet",
            "--file",
            HERE / "Dockerfile",
            "--tag",
            image,
            *flags,
            *for_engine,
            CONTEXT,
        )
        if given.push:
            run(given.engine, "push", image)
        if given.sif:
            given.sif.mkdir(parents=True, exist_ok=True)
            archive = CONTEXT.with_name("image.tar")
            name = image.replace("/", "-").replace(":", "-")
            run(given.engine, "save", "--output", archive, image)
            run(
                "apptainer",
                "--quiet",
                "build",
                "--force",
                "--mksquashfs-args=-comp gzip -Xcompression-level 1",
                given.sif / f"{name}.img",
                f"docker-archive:{archive}",
            )
            archive.unlink()
        print(image)


if __name__ == "__main__":
    main()
