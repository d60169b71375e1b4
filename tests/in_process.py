"""The command line is run here in the test's own process, which saves a second of start-up."""

from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from subprocess import CompletedProcess

from synthaudio.cli.main import run


def run_command(*arguments):
    """Run `synthaudio` with these arguments, and return its status and what it printed."""
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as errors:
        status = run([str(argument) for argument in arguments])
    return CompletedProcess(arguments, status, out.getvalue(), errors.getvalue())
