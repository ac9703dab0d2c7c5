"""Compile lda_fast/_sampler.pyx once per instruction set. Metadata is in pyproject.toml.

LDA_FAST_BOUNDS_CHECK=1 turns Cython's bounds checks on. CFLAGS=-DLDA_FAST_PLAIN makes the
baseline build use no vector instructions of its own.
"""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("lda_fast/_kernels")
CHECKED = os.environ.get("LDA_FAST_BOUNDS_CHECK") == "1"
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
MINOR = sys.version_info.minor  # the wheel serves this Python and every later one

# A fused multiply-add rounds differently, so contraction would make the builds disagree. The
# kernels count on inlining to turn their arguments into constants.
ALWAYS_INLINE = "inline __attribute__((always_inline))"
AVX2 = ["-mavx2", "-mbmi", "-mbmi2"]
# With sanitizers, so much inlining would take many minutes to compile.
OPTIMIZE = ["-O2"] if CHECKED else ["-O3", f"-DCYTHON_INLINE={ALWAYS_INLINE}"]
GCC_FLAGS = {
    "all": [*OPTIMIZE, "-g0", "-ffp-contract=off", "-fno-wrapv"],
    "avx2": AVX2,
    "avx512": [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"],
}
MSVC_FLAGS = {
    "all": ["/O2", "/fp:precise", "/DCYTHON_INLINE=__forceinline"],
    "avx2": ["/arch:AVX2"],
    "avx512": ["/arch:AVX512"],
}


def instruction_sets() -> list[str]:
    """The wider builds exist only where the compiler's one target is x86-64."""
    target = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
    x86 = target.endswith(("x86_64", "amd64")) and "arm64" not in target
    return ["baseline", "avx2", "avx512"] if x86 else ["baseline"]


def sampler_for(isa: str) -> Extension:
    extension = Extension(
        "lda_fast._sampler" + ("" if isa == "baseline" else f"_{isa}"),
        ["lda_fast/_sampler.pyx"],
        include_dirs=[KERNELS.as_posix()],
        depends=sorted(header.as_posix() for header in KERNELS.glob("*.h")),
        define_macros=[("Py_LIMITED_API", f"0x03{MINOR:02X}0000")] if STABLE_ABI else [],
        py_limited_api=STABLE_ABI,
    )
    directives = {
        "language_level": 3,
        "boundscheck": CHECKED,
        "initializedcheck": CHECKED,
        "wraparound": False,
        "cdivision": True,
        "auto_pickle": False,
    }
    folder = f"build/cython/{isa}{'-checked' * CHECKED}"
    # Cython does not notice a change to every .pxd that is cimported.
    return cythonize([extension], build_dir=folder, compiler_directives=directives, force=True)[0]


class BuildWithFlags(build_ext):
    def build_extensions(self) -> None:
        flags = MSVC_FLAGS if self.compiler.compiler_type == "msvc" else GCC_FLAGS
        for extension in self.extensions:
            isa = extension.name.rpartition("_")[2]
            extension.extra_compile_args = flags["all"] + flags.get(isa, [])
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()


setup(
    ext_modules=[sampler_for(isa) for isa in instruction_sets()],
    cmdclass={"build_ext": BuildWithFlags},
    options={"bdist_wheel": {"py_limited_api": f"cp3{MINOR}"}} if STABLE_ABI else {},
)
