"""`python -m tatemae` is the `tatemae` command."""

from tatemae.cli.main import main

if __name__ == "__main__":
    main()
