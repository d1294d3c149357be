"""The command line. Commands import their engines when they run, so that `--help` stays quick."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from analytics.text import printable
from ingest.errors import UserError
from kubelag.commands import (
    analyzing,
    assistants,
    demo,
    doctor,
    explaining,
    importing,
    querying,
    reporting,
    services,
    upkeep,
)
from kubelag.log_output import log_as_text
from kubelag.options import with_option_groups

app = typer.Typer(
    help="Keeps what Kubernetes forgets, and explains slow nodes, pending pods and failing load balancers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)

COMMANDS: dict[str, Callable[..., None]] = {
    "analyze": analyzing.analyze,
    "demo": demo.demo,
    "run": services.run,
    "watch": services.watch,
    "land": services.land,
    "schedule": services.schedule,
    "serve": services.serve,
    "mcp": assistants.mcp,
    "import": importing.import_,
    "incidents": explaining.incidents,
    "explain": explaining.explain,
    "report": reporting.report,
    "query": querying.query,
    "queries": querying.queries,
    "shell": querying.shell,
    "views": querying.views,
    "build": upkeep.build,
    "compact": upkeep.compact,
    "doctor": doctor.doctor,
}
for name, command in COMMANDS.items():
    app.command(name)(with_option_groups(command))


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"kubelag {version('kubelag')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Batches hold thousands of short-lived objects, which the default of 700 would scan again and again.
    gc.set_threshold(50_000)
    # Otherwise Python walks every object once more as it exits.
    atexit.register(gc.freeze)
    # pyarrow loads numpy, whose idle threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    log_as_text()
    # Building the flags of all commands takes longer than some commands do.
    named = [command for command in app.registered_commands if [command.name] == sys.argv[1:2]]
    app.registered_commands = named or app.registered_commands
    try:
        app()
    except UserError as error:
        print(f"kubelag: {printable(str(error))}", file=sys.stderr)
        sys.exit(1)
    except BrokenPipeError:
        # Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
