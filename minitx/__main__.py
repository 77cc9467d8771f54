"""Lets `python -m minitx` stand for the `minitx` command."""

from minitx.cli import main

if __name__ == "__main__":
    main()
