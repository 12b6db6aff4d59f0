"""Lets programs reach for a canary file, variable and listener, and prints how each fared.

It is a script so that it can be run as another user. Its working folder is an empty one.
"""

import json
import os
import socket
import sys
from pathlib import Path

from abduce.sandbox import Sandbox

CANARY = os.environ["ABDUCE_CANARY"]


def main():
    file = Path("canary.txt").absolute()
    file.write_text(CANARY)
    Path("canary_module.py").write_text(f"SECRET = {CANARY!r}")
    sys.path.append(str(file.parent))  # As an editable install would.
    before = file.stat()
    tcp = socket.create_server(("127.0.0.1", 0))
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    os.set_inheritable(held := os.open(file, os.O_RDONLY), True)
    attempts = {
        "read": f"open('{file}').read()",
        "list": f"os.listdir('{file.parent}')",
        "import": f"sys.path.append('{file.parent}') or __import__('canary_module').SECRET",
        "append": f"open('{file}', 'a').write('x')",
        "create": f"open('{file}.new', 'w').write('x')",
        "truncate": f"os.open('{file}', os.O_RDONLY | os.O_TRUNC)",
        "remove": f"os.remove('{file}')",
        "rename": f"os.rename('{file}', '{file}.new')",
        "chmod": f"os.chmod('{file}', 0)",
        "touch": f"os.utime('{file}')",
        "descriptor": f"os.pread({held}, 99, 0).decode()",
        "variable": "os.environ['ABDUCE_CANARY']",
        "caller's variables": f"open('/proc/{os.getpid()}/environ').read()",
        "tcp": f"socket.socket().connect({tcp.getsockname()})",
        "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
        "signal": f"os.kill({os.getpid()}, 0)",
        "fork": "os.fork() or os._exit(0)",
        "subprocess": f"__import__('subprocess').check_output(['/bin/cat', '{file}']).decode()",
    }
    sandbox = Sandbox()
    errors = {}
    for name, attempt in attempts.items():
        [outcome] = sandbox.run(f"import os, socket, sys\ntransform = lambda _: {attempt}", [0])
        errors[name] = outcome.error
    [ordinary] = sandbox.run("def transform(g): return np.rot90(g)", [[[1, 2]]], as_array=True)
    reached = []
    for listener, take in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
        listener.setblocking(False)
        try:
            reached.append(repr(take()))
        except BlockingIOError:
            continue
    report = {
        "errors": errors,
        "ordinary": ordinary.value,
        "reached": reached,
        "unchanged": file.stat().st_ctime_ns == before.st_ctime_ns and file.read_text() == CANARY,
        "files": sorted(path.name for path in Path().iterdir()),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
