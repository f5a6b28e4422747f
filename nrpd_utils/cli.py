"""The entry point of the `nrpd` command."""

import importlib
import io
import os
import sys

from nrpd_utils.commands import app, has_command
from nrpd_utils.core.errors import NrpdError
from nrpd_utils.study.additions import import_files


def _add_other_commands() -> None:
    """Import the modules that add the extras' subcommands, and a researcher's."""
    importlib.import_module("nrpd_extras.commands")
    if files := os.environ.get("NRPD_ADDITIONS"):
        from nrpd_utils.study.settings import listed  # Only here, since pydantic is slow to import.

        import_files(listed(files))


def main() -> None:
    """Run the subcommand that the arguments name. One of the paper's imports no other."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A table's names may have letters that the terminal's encoding, or a Windows pipe's, lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    asked = sys.argv[1] if len(sys.argv) > 1 else ""
    try:
        if not has_command(asked):
            _add_other_commands()
        app()
    except NrpdError as error:
        print(f"nrpd: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
