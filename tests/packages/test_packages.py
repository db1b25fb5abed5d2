"""Uses Vernier from outside its checkout: installed, fetched by git, and from CPack's files.

VERNIER_BIN must be the `bin` of a finished build. The fetched client is that of the last commit.
"""

import json
import shutil
from pathlib import Path

import pytest
from running import ROOT, require, run, serve

# What only the server, the command and the tests may need.
NOT_FOR_CLIENTS = ["benchmark", "CLI11", "CUDAToolkit", "GTest", "hwy", "spdlog", "TBB"]


def files_in(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def build_project(source: Path, folder: Path, *definitions: str) -> Path:
    shutil.copytree(source, folder / "source")
    run("cmake", "-GNinja", "-Ssource", "-Bbuild", *definitions, cwd=folder)
    run(
        "cmake", "--build", "build", "--parallel", run(ROOT / "scripts/jobs.sh").strip(), cwd=folder
    )
    return folder / "build"


def check_consumer(folder: Path, programs: Path, *definitions: str) -> Path:
    """Builds the project in consumer/, and has it query a server. Returns its build folder."""
    disabled = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in NOT_FOR_CLIENTS]
    build = build_project(Path(__file__).with_name("consumer"), folder, *disabled, *definitions)
    (folder / "points.csv").write_text("x,y\n0,0\n3,4\n3,6\n")
    with serve(programs) as address:
        out = run(build / "consumer", address, folder / "points.csv")
    assert out == "vernier.v1.VernierService\n1 5\n2 2\n1 2\n"
    return build


@pytest.fixture(scope="module")
def dist(programs: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("dist")
    run("cpack", "--config", programs.parent / "CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture(scope="module")
def prefix(programs: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An installation, which has since been moved."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", programs.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_a_project_finds_the_installed_package(prefix: Path, tmp_path: Path) -> None:
    check_consumer(tmp_path, prefix / "bin", f"-DCMAKE_PREFIX_PATH={prefix}")


def test_the_installed_examples_build_on_their_own(prefix: Path, tmp_path: Path) -> None:
    examples = prefix / "share/doc/vernier/client/examples"
    build = build_project(examples, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    (tmp_path / "cloud.xyz").write_text("0 0 0\n1 2 2\n9 9 9\n")
    with serve(prefix / "bin") as address:
        out = run(build / "example-nearby", address, "cloud.xyz", "cloud.xyz", "3", cwd=tmp_path)
    assert out == "0 0 0\n0 1 3\n1 1 0\n1 0 3\n2 2 0\n"


def test_headers_stay_in_one_folder_and_need_no_others(prefix: Path) -> None:
    include = prefix / "include"
    assert [path.name for path in include.iterdir()] == ["vernier"]
    headers = [f"-include{header}" for header in sorted(files_in(include))]
    run("c++", "-std=c++20", "-fsyntax-only", "-I.", *headers, "-xc++", "/dev/null", cwd=include)


def test_one_component_is_just_the_programs(programs: Path, tmp_path: Path) -> None:
    run("cmake", "--install", programs.parent, "--component", "programs", "--prefix", tmp_path)
    assert files_in(tmp_path) == {"bin/vernier", "bin/vernier-server"}


def test_bash_loads_the_installed_completion(prefix: Path) -> None:
    script = prefix / "share/bash-completion/completions/vernier"
    assert " -F " in run("bash", "-c", 'source "$0" && complete -p vernier', script)


def test_a_project_fetches_the_client_alone(programs: Path, tmp_path: Path) -> None:
    require("git")
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    build = check_consumer(tmp_path, programs, f"-DGIT_URL={ROOT.as_uri()}", f"-DGIT_TAG={commit}")

    cache = (build / "CMakeCache.txt").read_text()
    assert "\nCMAKE_BUILD_TYPE:STRING=\n" in cache
    assert "CMAKE_CUDA_COMPILER" not in cache

    # Neither of the project's targets gets a flag of ours, and one that does not link us, nothing.
    flags = {
        Path(entry["file"]).name: entry["command"].partition(" -o ")[0].split()[1:]
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    assert flags.keys() == {"ask.cc", "main.cc"}
    assert set(flags["main.cc"]) - {"-std=gnu++17"} == {f"-I{tmp_path}/source"}
    assert [flag for flag in flags["ask.cc"] if flag.startswith(("-W", "-O", "-f"))] == ["-fPIC"]

    run("cmake", "--install", build, "--prefix", tmp_path / "installed")
    assert files_in(tmp_path / "installed") == {"bin/consumer"}


def test_the_tarball_is_the_installation(dist: Path, prefix: Path, tmp_path: Path) -> None:
    (tarball,) = dist.glob("vernier-*.tar.gz")
    run("tar", "--extract", "--strip-components=1", "--file", tarball, cwd=tmp_path)
    assert files_in(tmp_path) == files_in(prefix)


def test_the_debs_hold_everything_and_name_what_they_need(
    dist: Path, prefix: Path, tmp_path: Path
) -> None:
    require("apt-get", "dpkg-shlibdeps")
    (runtime,) = dist.glob("vernier_*.deb")
    (development,) = dist.glob("libvernier-dev_*.deb")
    run("apt-get", "install", "--simulate", runtime, development)
    depends = run("dpkg-deb", "--field", runtime, "Depends")
    assert all(library in depends for library in ["libgrpc++", "libprotobuf", "libtbb"])
    assert "-dev" not in depends

    usr = tmp_path / "usr"
    run("dpkg-deb", "--extract", runtime, tmp_path)
    assert {path.name for path in usr.iterdir()} == {"bin", "share"}
    run("dpkg-deb", "--extract", development, tmp_path)
    assert files_in(usr) == files_in(prefix)
    check_consumer(tmp_path, usr / "bin", f"-DCMAKE_PREFIX_PATH={usr}")
