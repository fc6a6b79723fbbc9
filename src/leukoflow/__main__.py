"""`python -m leukoflow`."""

from leukoflow.cli import main

if __name__ == "__main__":
    main(prog_name="leukoflow")
