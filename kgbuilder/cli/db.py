"""`kgbuilder db`: the managed Neo4j."""

import typer

from kgbuilder.cli.options import Json
from kgbuilder.cli.terminal import say, say_json, warn
from kgbuilder.settings import load_settings
from kgbuilder.store.managed.server import USERNAME, ManagedServer

app = typer.Typer(help="Start, stop or find the managed Neo4j.", no_args_is_help=True)


@app.command()
def start(as_json: Json = False) -> None:
    """Start the server. Other commands do so when they need it."""
    _server().start()
    _report(as_json)


@app.command()
def stop() -> None:
    """Stop the server. The graph stays on disk."""
    say("Stopped." if _server().stop() else "The managed Neo4j is not running.")


@app.command()
def status(as_json: Json = False) -> None:
    """Show whether the server runs, and how to log in."""
    _report(as_json)


def _server() -> ManagedServer:
    settings = load_settings()
    return ManagedServer(settings.home, settings.maven_mirror)


def _report(as_json: bool) -> None:
    if load_settings().neo4j_uri:
        warn("NEO4J_URI is set, so the other commands use that server and not this one.")
    server = _server()
    state = server.running()
    if as_json:
        login = {"username": USERNAME, "password_file": server.password_file}
        details = {"pid": state.pid, "uri": state.uri, "browser": state.browser, **login} if state else {}
        say_json({"running": state is not None, **details})
    elif state:
        say(f"The managed Neo4j is running (process {state.pid}).\n{how_to_browse(server)}")
    else:
        say("The managed Neo4j is not running. `kgbuilder db start` starts it.")


def how_to_browse(server: ManagedServer) -> str:
    if state := server.running():
        login = f"{state.uri} as {USERNAME}, with the password in {server.password_file}"
        return f"Neo4j Browser: {state.browser}\nConnect to {login}"
    return ""
