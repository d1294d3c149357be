"""Commands that give the user SQL."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ingest.errors import UserError
from kubelag.options import FormatOption, ModelOptions, ReadOptions, WindowOptions
from kubelag.printing import note, note_freshness, print_parquet, print_query, print_rows


def query(
    reading: ReadOptions,
    window: WindowOptions,
    sql: Annotated[
        str | None, Argument(help="SQL, or a name from `kubelag queries`. Default: read it from stdin.")
    ] = None,
    file: Annotated[Path | None, Option("--file", "-f", help="Read the SQL from this file.")] = None,
    param: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A value for getvariable('NAME'). May be repeated.")
    ] = None,
    format: Annotated[Literal["table", "csv", "json", "parquet"], Option(help="How to print the rows.")] = "table",
) -> None:
    """Run SQL, or a named query, on the views."""
    from analytics.textfiles import decode_text, read_text

    if sql and sql != "-" and file:
        raise UserError("Pass SQL or --file, not both.")
    if file:
        sql = read_text(file)
    elif sql == "-" or (sql is None and not sys.stdin.isatty()):
        sql = decode_text(sys.stdin.buffer.read(), "stdin")
    if not sql or not sql.strip():
        raise UserError("Pass SQL, as in: kubelag query 'select * from incidents'. `kubelag queries` lists named ones.")
    with reading.session(window.since, window.until) as session:
        if sql.replace("-", "_").isidentifier():
            named = session.catalog.queries()
            if sql not in named:
                raise UserError(f"{sql} is neither SQL nor a named query. Those are: {', '.join(named)}.")
            sql = named[sql].text
        for pair in param or ():
            name, equals, value = pair.partition("=")
            if not (equals and name.isidentifier()):
                raise UserError(f"--param {pair} is not NAME=VALUE.")
            if f"'{name.lower()}'" not in sql.lower():
                raise UserError(f"The query has no getvariable('{name}'). `kubelag queries` names the parameters.")
            session.set_variable(name, value)
        if format == "parquet":
            print_parquet(session, sql)
        else:
            print_query(session, sql, format)
        if session.has_read_lake:
            note_freshness(session)


def queries(models: ModelOptions, format: FormatOption = "table") -> None:
    """List the named queries."""
    print_rows(["name", "answers"], [(name, node.grain) for name, node in models.catalog().queries().items()], format)


def views(reading: ReadOptions) -> None:
    """Print the SQL that defines the views, for any DuckDB client."""
    from analytics.relations import macros_script, views_script

    with reading.session() as session:
        print(macros_script(session.lake, session.catalog), end="")
        print(views_script(session.lake, reading.cluster, session.catalog), end="")


def shell(reading: ReadOptions) -> None:
    """Open the DuckDB shell on the views as they are now."""
    import signal
    import subprocess
    import tempfile
    from contextlib import ExitStack

    from analytics.relations import NEEDS_EXTENSION, macros_script, views_script
    from analytics.snapshots import copy_marts

    package = find_spec("duckdb_cli")
    program = Path(str(package and package.origin)).with_name("duckdb")
    if not os.access(program, os.X_OK):
        raise UserError("The duckdb-cli package has no shell for this platform. Load `kubelag views` into your own.")
    # The shell makes the macros while the views' files are copied, and then waits until this pipe is closed.
    read_end, write_end = os.pipe()
    with tempfile.TemporaryDirectory(prefix="kubelag-") as folder, ExitStack() as on_exit:
        with reading.session() as session:
            script = "set autoinstall_known_extensions = false;\n"
            # -init takes the place of the user's own start-up file, which may hold the secret of an object store.
            if (own := Path.home() / ".duckdbrc").is_file():
                script += f".read '{own}'\n"
            script += macros_script(session.lake, session.catalog)
            script += f".shell read -r _ </dev/fd/{read_end} || :\n.read '{folder}/views.sql'\n"
            (init := Path(folder, "init.sql")).write_text(script, encoding="utf-8")
            process = subprocess.Popen([program, "-init", init], pass_fds=[read_end])
            on_exit.callback(process.kill)
            os.close(read_end)
            copies = session.despite_damage(lambda: copy_marts(session, Path(folder)))
            script = views_script(session.lake, reading.cluster, session.catalog, copies)
            Path(folder, "views.sql").write_text(script, encoding="utf-8")
            if "://" in reading.lake:
                note(f"{NEEDS_EXTENSION} Put them in ~/.duckdbrc.")
            note_freshness(session)
            note(f"Views: {', '.join(sorted(mart.public_name for mart in session.catalog.marts))}.")
            # Ctrl-C is the shell's: it cancels a query.
            signal.signal(signal.SIGINT, lambda *_: None)
            os.close(write_end)
        sys.exit(process.wait())
