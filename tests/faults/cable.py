"""A relay between two loopback ports of the tests, which can be cut."""

import re
import selectors
import socket
import socketserver
import struct
import threading
import time
from contextlib import suppress

# PostgreSQL has done a COMMIT or a lone INSERT, and says that it is in no transaction.
_COMMITTED = re.compile(rb"(COMMIT|INSERT 0 [0-9]+)\0Z\0\0\0\x05I")


class Cable(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, to_port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.port, self.to_port = self.server_address[1], to_port
        self.clients, self.is_cut = set(), False
        self.doomed, self.lost = None, threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.cut()
        self.server_close()

    def cut(self, seconds=0):
        """Resets every connection, and new ones too for so long. Returns how many there were."""
        self.is_cut, clients = True, list(self.clients)
        for client in clients:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RD)  # which wakes its relay
        time.sleep(seconds)
        self.is_cut = False
        return len(clients)

    def lose_commit(self, statement):
        """The next transaction with these bytes is committed, and its client is cut off before it hears so."""
        self.lost.clear()
        self.doomed = statement
        return self.lost


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        cable, client = self.server, self.request
        cable.clients.add(client)
        with suppress(OSError), socket.create_connection(("127.0.0.1", cable.to_port)) as server:
            self._relay(cable, client, server)
        cable.clients.discard(client)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # closing then resets
        client.close()

    def _relay(self, cable, client, server):
        is_doomed = False
        with selectors.DefaultSelector() as selector:
            for source, sink in ((client, server), (server, client)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                selector.register(source, selectors.EVENT_READ, sink)
            while not cable.is_cut:
                for ready, _ in selector.select():
                    if not (data := ready.fileobj.recv(1 << 16)):
                        return
                    if ready.fileobj is client:
                        doomed = cable.doomed
                        is_doomed = b"BEGIN\0" not in data and (is_doomed or bool(doomed and doomed in data))
                    elif is_doomed and _COMMITTED.search(data):
                        cable.doomed = None
                        cable.lost.set()
                        return
                    ready.data.sendall(data)
