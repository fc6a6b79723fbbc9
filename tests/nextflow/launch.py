import os
import subprocess
import sys
from pathlib import Path

from tests.conftest import ROOT
from tests.helpers import need

OLD, NEW, STRICT = "22.10.7", "25.04.4", "25.04.4 v2"


def start(release, folder, *arguments, script=ROOT, env=None):
    version, _, parser = release.partition(" ")
    launcher = os.environ.get("NEXTFLOW") or ROOT / ".tools" / f"nextflow-{version}" / "nextflow"
    need(
        os.environ.get("NEXTFLOW") or launcher.exists(),
        "Nextflow, which tests/run installs when Java and Maven are there",
    )
    env = (
        os.environ
        | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "NXF_ANSI_LOG": "false", "LC_ALL": "C.UTF-8"}
        | (env or {})
    )
    env |= {"NXF_SYNTAX_PARSER": parser} if parser else {}
    return subprocess.Popen(
        [launcher, "run", script, *map(str, arguments)],
        cwd=folder,
        env=env,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def nextflow(release, folder, *arguments, status=0, **how):
    """Run the pipeline from `folder`, and return all that it printed."""
    with start(release, folder, *arguments, **how) as running:
        try:
            printed = running.communicate(timeout=600)[0]
        finally:
            running.kill()
    assert running.returncode == status, printed
    return printed


def assert_same_results(one, other):
    """Byte for byte, apart from what each runner says of its own execution."""

    def files(folder):
        found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        return {str(path) for path in found if path.parts[0] != "pipeline_info" and not path.parts[0].startswith(".")}

    assert files(one) == files(other)
    assert "report.html" in files(one)
    for name in files(one):
        assert (one / name).read_bytes() == (other / name).read_bytes(), name
