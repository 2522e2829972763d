import argparse
import asyncio
import os
import signal
import socket
import sys
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from standard_tool._extras import needs_extra
from standard_tool.cli._targets import UsageError, add_target, load_tools

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--http", action="store_true", help="MCP over streamable HTTP, not stdio")
    kind.add_argument("--web", action="store_true", help="web forms and a JSON API, not MCP")
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, help="the port, or 0 for any free one (default: 8000)")
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="another name or address by which clients reach this server; may be repeated",
    )


def run(args: argparse.Namespace) -> int:
    if args.http or args.web:
        _serve_http(args)
    elif args.host is not None or args.port is not None or args.allow_host:
        raise UsageError("--host, --port and --allow-host need --http or --web")
    else:
        _serve_stdio(args.target)
    return 0


def _serve_stdio(target: str) -> None:
    with needs_extra("mcp"):
        from mcp import stdio_server
        from mcp.os.win32.utilities import rebind_std_handle_to_fd
    from anyio import wrap_file

    from standard_tool.integrations.mcp import run_after_probe

    async def serve() -> None:
        async with stdio_server(stdout=wrap_file(wire)) as (read, write):
            await run_after_probe(served, read, write)

    # The SDK guards stdout only while it serves, but a thread that the target starts may print
    # before that, and an exit hook after it. So stdout is never given back.
    with open(os.dup(1), "w", encoding="utf-8", newline="\n") as wire:
        os.dup2(2, 1)
        # On Windows a child process inherits a handle, which `dup2` may leave as it was.
        with suppress(OSError):
            rebind_std_handle_to_fd(1)
        sys.stdout = sys.stderr
        served = _mcp_server(target)
        print("Serving MCP on stdin and stdout", flush=True)
        # The SDK reads stdin in a thread, for which a KeyboardInterrupt would wait.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        asyncio.run(serve())


def _serve_http(args: argparse.Namespace) -> None:
    with needs_extra("http" if args.web else "mcp"):
        import uvicorn

    host = args.host or _LOOPBACK[0]
    if urls := [name for name in args.allow_host if "/" in name]:
        raise UsageError(f"--allow-host takes a host's name, not the URL {urls[0]}")
    # Clients send a name in lower case, and the SDK compares exactly.
    names = [_bracketed(name.lower()) for name in (*_LOOPBACK, host, *args.allow_host)]
    app = (_web_app if args.web else _mcp_app)(args.target, names)
    with _listen(host, 8000 if args.port is None else args.port) as listener:
        url = f"http://{_bracketed(host)}:{listener.getsockname()[1]}/{'' if args.web else 'mcp'}"
        print(f"Serving at {url}", file=sys.stderr, flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _web_app(target: str, names: list[str]) -> Any:
    from standard_tool.integrations.http import app

    return app(load_tools(target), allowed_hosts=names)


def _mcp_app(target: str, names: list[str]) -> Any:
    with needs_extra("mcp"):
        from mcp.server.transport_security import TransportSecuritySettings

    # Left to itself, the SDK drops its protection for any address but the three usual ones.
    hosts = [name + port for name in names for port in ("", ":*")]
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    return _mcp_server(target).streamable_http_app(transport_security=security)


def _mcp_server(target: str) -> Any:
    from standard_tool.integrations.mcp import server

    return server(load_tools(target), version=version("standard-tool"))


def _listen(host: str, port: int) -> socket.socket:
    """Bound here, so that a failure is a usage error and the URL has the real port."""
    if not 0 <= port <= 65535:
        raise UsageError(f"--port must be from 0 to 65535, not {port}")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise UsageError(f"cannot listen on {host}: {error}; change --host or --port") from None
    # asyncio sets this only on sockets that it makes. Without it, each reply is 40 ms late.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _bracketed(name: str) -> str:
    """An IPv6 address as a URL has it."""
    return f"[{name}]" if name.count(":") > 1 and not name.startswith("[") else name
