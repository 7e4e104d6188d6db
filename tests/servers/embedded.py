"""pymap, for machines where Dovecot cannot be had. It serves one mailbox a process and keeps no keywords."""

import subprocess
import sys
from types import SimpleNamespace

from tests.servers.owner import Owner
from tests.servers.process import PASSWORD, free_port, greets, new_user, wait_for


class Pymap:
    def __enter__(self):
        self.processes = []
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def owner(self):
        user, port = new_user(), free_port()
        options = f"--host 127.0.0.1 --port {port} --no-tls --no-service managesieve"
        backend = f"dict --demo-user {user} --demo-password {PASSWORD}"
        # pymap keeps no reference to a session's task, so a collection would end the session.
        main = "import gc; gc.disable(); from pymap.main import main; main()"
        self.processes.append(subprocess.Popen([sys.executable, "-c", main, *f"{options} {backend}".split()]))
        wait_for(lambda: greets(port))
        return Owner(SimpleNamespace(port=port, prefix="", delimiter="/"), user, PASSWORD)
