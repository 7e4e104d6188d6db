"""An IMAP server inside this process, on loopback and in memory, for the demo."""

import asyncio
import socket
import threading
from argparse import Namespace
from collections.abc import Iterable

from imapclient import IMAPClient
from proxyprotocol.sock import SocketInfo
from pymap.backend.dict import DictBackend
from pymap.imap import IMAPServer

from gspfolder.demo.mail import DemoMail

HOST, USER, PASSWORD = "127.0.0.1", "sam@example.org", "demo"


def start() -> int:
    """Returns the port. The server lives as long as the process."""
    listener = socket.create_server((HOST, 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=asyncio.run, args=(_serve(listener),), daemon=True).start()
    return int(listener.getsockname()[1])


async def _serve(listener: socket.socket) -> None:
    unused = dict.fromkeys(("host", "port", "cert", "key", "proxy_protocol", "passlib_cfg"))
    options = Namespace(
        debug=False, tls=False, demo_data=False, demo_user=USER, demo_password=PASSWORD, **unused
    )
    backend, config = await DictBackend.init(options)
    config.apply_context()
    server = IMAPServer(backend.login, config)

    # pymap's own listener keeps no reference to a session's task, so a collection can end the session.
    async def on_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await server(reader, writer, SocketInfo.get(writer, None))

    await (await asyncio.start_server(on_connection, sock=listener)).serve_forever()


def deliver(port: int, mailbox: Iterable[DemoMail], new_folder: str = "") -> None:
    with IMAPClient(HOST, port, ssl=False, timeout=30) as client:
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.login(USER, PASSWORD)
        if new_folder:
            client.create_folder(new_folder)
        for mail in mailbox:
            flags = [r"\Seen"] * mail.seen + [r"\Flagged"] * mail.flagged
            client.append("INBOX", mail.raw, flags, mail.arrived)
