"""Compiles the TORCS patch. It is a plain shared library for LD_PRELOAD; Python never imports it."""

from pathlib import Path

from setuptools import Extension, setup

SOURCE = Path("torcs_bridge/patch")

setup(
    ext_modules=[
        Extension(
            "torcs_bridge._patch",
            sources=sorted(map(str, SOURCE.glob("*.cpp"))),
            depends=sorted(map(str, SOURCE.glob("*.h"))),
            libraries=["EGL", "GL", "dl", "pthread"],
            extra_compile_args=["-std=c++17", "-O2", "-Wall"],
        )
    ]
)
