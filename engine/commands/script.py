"""`foldwise script`: writes reproduce.py and its inputs."""

import argparse

from engine.commands.running import add_study_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser, fits=False)


def main(arguments: argparse.Namespace) -> None:
    from engine.export.script import write_script
    from engine.study.toml import load_study
    from engine.workflow.pipeline import prepare

    names = write_script(prepare(load_study(arguments.study)), arguments.out, arguments.trust)
    print(f"Wrote {', '.join(names)} to {arguments.out}. In that folder, run: python {names[0]}")
