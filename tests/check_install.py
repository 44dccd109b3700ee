"""`make check-install`: install ppds as its users do, and run the main job of every kind of data.

It installs a wheel of the checkout, and then its last commit by a git URL, each into a new
environment. Each then fits, exports and samples small made-up files, far from the checkout. It is
too slow for CI.
"""

import argparse
import importlib.metadata
import json
import os
import shlex
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

import own_clips
import own_data
import own_genomes
import own_people
import own_texts
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = ("genomes", "speech", "text")
SAMPLES = 30
WHERE = "import ppds_bench; print(ppds_bench.__file__)"
LINKED_SCHEMA = """
tables:
  people: {file: people.csv, key: id}
  labs: {file: labs.csv, parent: people, link: id, order: day}
"""


def write_files(folder):
    """Write a user's files of each kind. Returns the words of its run, and a name for samples."""
    own_data.as_folder(folder / "scans", *own_data.scans(400))
    study = own_people.study(1500)
    own_people.saved(folder / "study", {name: study[name] for name in ("people", "labs")})
    (folder / "study.yaml").write_text(LINKED_SCHEMA, "utf-8")
    own_texts.saved(folder / "tickets.csv", own_texts.rows(300))
    own_clips.spoken(folder / "clips", range(120))
    genomes = own_genomes.lines_of(own_genomes.two_populations(400, 20))
    own_genomes.saved(folder / "cohort.vcf.gz", genomes)
    own_genomes.saved_sites(folder / "panel.txt", 20)
    lda = "classifiers=[lda] metrics=[] samples=60"
    return {
        "images": (f"method=dp_gmm --train scans data.unit=record {lda}", "more.npz"),
        "tables": ("method=aim --train study/people.csv data.unit=record", "more.csv"),
        "linked": ("method=linked_aim --train study --schema study.yaml", "more"),
        "text": (
            f"{own_texts.dp_text().removesuffix(' profile=smoke')} --train tickets.csv samples=60 "
            "data.text=message data.target=topic data.unit=customer "
            "classifiers=[tfidf_svm] metrics=[accuracy]",
            "more.csv",
        ),
        "speech": (f"method=dp_gmm --train clips data.unit=folder data.rate=8000 {lda}", "more"),
        "genomes": (
            "method=dp_genomes --train cohort.vcf.gz data.unit=record data.sites=panel.txt",
            "more.vcf",
        ),
    }


def installed_dependencies():
    """The distributions here that ppds declares with `EXTRAS`, and all that those need."""
    extras = PROJECT["optional-dependencies"]
    declared = PROJECT["dependencies"] + [line for extra in EXTRAS for line in extras[extra]]
    waiting, seen = [(line, "") for line in declared], {}
    while waiting:
        line, extra = waiting.pop()
        needed = Requirement(line)
        if line not in seen and (not needed.marker or needed.marker.evaluate({"extra": extra})):
            seen[line] = found = importlib.metadata.distribution(needed.name)
            if not needed.specifier.contains(found.version, prereleases=True):
                sys.exit(f"Install {line} first, or pip would replace it through the links.")
            waiting += [(its, e) for its in found.requires or () for e in ("", *needed.extras)]
    return seen.values()


def link_libraries(environment):
    """Link only what is declared, so that an undeclared library is still missed."""
    (packages,) = environment.glob("lib/python*/site-packages")
    for distribution in installed_dependencies():
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(distribution.locate_file(name))


def check(source, folder, reuse_libraries):
    """Install `source` into a new environment in `folder`, and run each kind's job there."""
    environment = folder / "environment"
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PPDS_"))}
    variables["PPDS_HISTORY_DIR"] = str(folder / "history")

    def output(program, *words):
        command = [environment / "bin" / program, *words]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    def ppds(line):
        return json.loads(output("ppds", *line.split(), "--json"))

    venv.create(environment, symlinks=True)
    if reuse_libraries:
        link_libraries(environment)
    requirement = f"ppds[{','.join(EXTRAS)}] @ {source}"
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python"]
    subprocess.run([*pip, "install", "--quiet", requirement], cwd=folder, env=variables, check=True)
    assert Path(output("python", "-c", WHERE)).is_relative_to(environment)
    assert output("ppds", "--version") == f"ppds {PROJECT['version']}"
    for kind, (words, more) in write_files(folder).items():
        record = ppds(f"run {words} eps=10 profile=smoke --jobs 1 --store {kind}/store")
        exported = ppds(f"export {record['id']} --out {kind}/release --store {kind}/store")
        assert exported["privacy"]["guarantee"] == "dp"
        model = f"--model {own_texts.models()[0]}" if kind == "text" else ""
        drawn = ppds(f"sample {kind}/release --n {SAMPLES} --out {kind}/{more} {model}")
        assert drawn["samples"] == SAMPLES
        assert (folder / kind / more).exists()
        print(f"  {kind}: run, export and sample passed", flush=True)


def wheel_url(folder):
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder]
    subprocess.run([*build, ROOT], check=True)
    (wheel,) = folder.glob("ppds-*.whl")
    return wheel.as_uri()


def git_url(folder):
    """With extras, older versions of pip refuse a git URL that names no host."""
    return ROOT.as_uri().replace("file://", "git+file://localhost")


SOURCES = {"wheel": wheel_url, "git": git_url}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--reuse-libraries",
        action="store_true",
        help="link this environment's libraries, which saves installing PyTorch twice",
    )
    parser.add_argument("--only", choices=SOURCES, help="check one way to install")
    options = parser.parse_args()
    for name in [options.only] if options.only else SOURCES:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary).resolve()
            source = SOURCES[name](folder)
            print(f"Installing {source}", flush=True)
            check(source, folder, options.reuse_libraries)


if __name__ == "__main__":
    main()
