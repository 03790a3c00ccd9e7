"""Lets `python -m doorward.cli` stand for `doorward`, where the script is not on PATH."""

from doorward.cli.main import main

main(prog_name="doorward")
