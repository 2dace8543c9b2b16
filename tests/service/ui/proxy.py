"""nginx on loopback, ending TLS in front of a service."""

import shutil
import socket
import subprocess

import pytest

from tests.harness.processes import Process, free_port

_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path f; uwsgi_temp_path u; scgi_temp_path s;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem; ssl_certificate_key key.pem;
        location / {{
            proxy_pass {service};
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto $scheme;
            proxy_buffering off;
        }}
    }}
}}
"""


class TlsProxy(Process):
    def __init__(self, service_url, folder):
        program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin") or pytest.skip("No nginx.")
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        certificate = (
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out certificate.pem"
        )
        subprocess.run(certificate.split(), cwd=folder, check=True, capture_output=True)
        (folder / "nginx.conf").write_text(_CONFIGURATION.format(port=self.port, service=service_url))
        super().__init__([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder / "nginx.log")

    def is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
