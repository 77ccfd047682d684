"""Gives a release's wheel its version and its binary, which scripts/wheel names. Any other build has neither."""

import os
import re
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

# The Linux binary is static, so it runs with either C library. Go 1.26 needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
}


def python_version(go_version: str) -> str:
    """Respells a tag or a Go pseudo-version, so that pip puts it in the same order."""
    version, _, build = go_version.partition("+")
    release, _, label = version.partition("-")
    development = commit = ""
    if pseudo := re.fullmatch(r"(?:(.+)\.0\.|0\.)?(\d{14})-([0-9a-f]{12})", label):
        label, development, commit = pseudo[1] or "", f".dev{pseudo[2]}", pseudo[3]
    if re.fullmatch(r"(alpha|beta|rc)\.?\d*", label):
        release, label = release + label + (".post0" if development else ""), ""
    elif label and not development:
        development = ".dev0"
    local = ".".join(part for part in (label, commit, build) if part)
    return release + development + (f"+{local}" if local else "")


class VersionHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["version"] = python_version(os.environ.get("A2A_NODE_WHEEL_VERSION", "0.0.0"))


class BinaryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if binary := os.environ.get("A2A_NODE_WHEEL_BINARY"):
            build_data["shared_scripts"] = {binary: "a2a-node"}
            build_data["tag"] = "py3-none-" + PLATFORMS[os.environ["A2A_NODE_WHEEL_TARGET"]]
            build_data["pure_python"] = False
