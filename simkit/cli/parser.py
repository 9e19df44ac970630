"""The commands and their options."""

import argparse
from typing import Any

from simkit import __version__
from simkit.category.analysis import Analysis
from simkit.category.design import Design as CategoryDesign
from simkit.cli.options import Pairs, add_settings
from simkit.data.reading import CategoryReading, HebbReading
from simkit.hebb.analysis import CompareSettings, FitSettings
from simkit.hebb.design import Design as HebbDesign

DATA = "trials: a CSV, TSV, xlsx, RDS, rda or .nc file, or a folder or quoted glob of files"
EXIT = "Exit status: 0 done; 2 bad input; 3 results were written, but are not to be relied on."


def build() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="simkit",
        description="Simulate learning experiments and compare the models that analyse them.",
        epilog=EXIT,
    )
    parser.add_argument("--version", action="version", version=f"simkit {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    paradigms = _command(commands, "simulate", "make trials with a known truth").add_subparsers(
        dest="paradigm", required=True
    )
    for name, design in (("hebb", HebbDesign), ("category", CategoryDesign)):
        simulate = _command(paradigms, name, f"simulate the {name} paradigm")
        simulate.add_argument(
            "-o", "--output", required=True, help="a .csv, or a .nc that holds the truth too"
        )
        _seed(simulate)
        simulate.add_argument("--replications", type=int, help="so many experiments in one file")
        simulate.add_argument(
            "--truth",
            action=Pairs,
            metavar="A=B",
            help="a true value, as in learner_share=0.5; for one group, informed.learner_share=0.8",
        )
        add_settings(simulate, "design", design)

    for name, text, settings in (
        ("fit", "fit a model to Hebb trials", FitSettings),
        ("compare", "compare models of Hebb trials", CompareSettings),
    ):
        command = _analysis(commands, name, text)
        command.add_argument(
            "--by", metavar="COLUMN", help="a within-person condition: analyse each level apart"
        )
        add_settings(command, "analysis", settings)
        add_settings(command, "reading the file", HebbReading)

    analyze = _analysis(commands, "analyze", "analyse category-learning trials")
    add_settings(analyze, "analysis", Analysis)
    add_settings(analyze, "reading the file", CategoryReading)

    run = _command(commands, "run", "run a study file, or resume it")
    run.add_argument("study", help="a TOML file")
    run.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        help="the folder for results; only --dry-run can do without",
    )
    _workers(run)
    run.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler to run on")
    run.add_argument(
        "--dry-run",
        action="store_true",
        help="try the study's analysis and rule, and estimate time and memory",
    )
    run.add_argument(
        "--fresh", action="store_true", help="discard the replications kept from earlier runs"
    )
    run.add_argument(
        "--replay", type=int, metavar="N", help="repeat one replication and export its trials"
    )
    run.add_argument(
        "--cell", type=int, metavar="N", help="which cell of the grid, for --replay or --data"
    )
    run.add_argument(
        "--data", metavar="FILE", help="apply the study's analysis and decision to real trials"
    )
    add_settings(run, "reading the file of --data", HebbReading, CategoryReading)

    init = _command(commands, "init", "write a commented study file to start from")
    init.add_argument(
        "kind",
        help="recovery, calibration, model-recovery, identifiability, benchmark, power or plan",
    )
    init.add_argument(
        "--paradigm", choices=("hebb", "category"), help="default: hebb, where the kind has it"
    )
    init.add_argument("-o", "--output", metavar="FILE", help="default: KIND.toml")

    datasets = _command(commands, "datasets", "list the public data sets, or save one")
    datasets.add_argument("name", nargs="?")
    datasets.add_argument("-o", "--output", metavar="FILE", help="a .csv file")
    return parser


def _command(commands: Any, name: str, text: str) -> argparse.ArgumentParser:
    description = f"{text[0].upper()}{text[1:]}."
    return commands.add_parser(
        name,
        help=text,
        description=description,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )


def _analysis(commands: Any, name: str, text: str) -> argparse.ArgumentParser:
    command = _command(commands, name, text)
    command.add_argument("data", help=DATA)
    command.add_argument(
        "-o", "--output", required=True, metavar="DIR", help="the folder for results"
    )
    _seed(command)
    _workers(command)
    return command


def _seed(command: argparse.ArgumentParser) -> None:
    command.add_argument("--seed", type=int, help="of the random numbers (default: 0)")


def _workers(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--workers", type=int, metavar="N", help="processes (default: one for each core)"
    )
    command.add_argument("--quiet", dest="progress", action="store_false", help="show no progress")
