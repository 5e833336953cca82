"""`python -m tatemae` is the `tatemae` command."""

from tatemae._cli.main import main

if __name__ == "__main__":
    main()
