import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_the_wheel_holds_every_module_under_one_package(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    modules = {
        f"loregraph/{file.relative_to(ROOT)}"
        for folder in ("clients", "daemon", "events", "projections")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".scm", ".yaml") or ("static" in file.parts and file.is_file())
    }
    assert names >= {*modules, "loregraph/py.typed", "loregraph/systemd/loregraph@.service"}
    assert {name.partition("/")[0] for name in names} == {"loregraph"}
