"""`python -m gripstack` is the `gripstack` command."""

from gripstack.cli import main

if __name__ == "__main__":
    main()
