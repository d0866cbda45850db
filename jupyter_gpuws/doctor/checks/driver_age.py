"""A build needs a newer driver. Within one major version of CUDA, an older driver will do."""

from collections.abc import Iterator

from jupyter_gpuws.doctor.checks.driver_parts import forward_compatible_driver
from jupyter_gpuws.doctor.compatibility import driver_runs, major, release_of
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.remedies import suitable_build
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.doctor.wording import for_administrator, titled


def check(facts: Facts) -> Iterator[Finding]:
    if not facts.nvidia_gpus:
        return
    driver = forward_compatible_driver(facts) or facts.driver
    offered = facts.status.cuda_version
    has = f"The driver is {driver}" + (f", made for CUDA {offered}." if offered else ".")
    for build in facts.cuda_builds:
        runs = driver_runs(build.cuda, facts.status, driver)
        release = release_of("cuda", build.cuda)
        built = f"{titled(build)} is built for CUDA {build.cuda}"
        if runs is False and release:
            remedy = suitable_build(facts, build)
            update = f"update NVIDIA's driver to {release['driver']} or newer."
            yield Finding(
                "driver-too-old",
                "error",
                f"This {build.name} needs a newer GPU driver",
                f"{built}, which needs driver {release['driver']} or newer. {has}",
                f"{remedy.fix} The other way is a newer driver. {for_administrator(facts, update)}",
                remedy.command,
            )
        elif runs is None and offered and (major(build.cuda) or 0) > (major(offered) or 0):
            yield Finding(
                "unknown-version",
                "info",
                f"CUDA {build.cuda} is newer than these checks",
                f"{built}. {has} Whether that will do is not known.",
                "Run the deep check to find out.",
            )
