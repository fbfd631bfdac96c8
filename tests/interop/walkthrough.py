"""Follows docs/walkthrough.md in the current folder, as its reader would.

usage: walkthrough.py PAGE SOURCE PROGRAM PORT OTHER_PORT REDIS_URL

SOURCE stands for the page's `git = ".."`, and PROGRAM is what `cargo build` makes. A block after
`<!-- file: PATH -->` is that file, or a change to it. One after `<!-- run -->` is run against the
current program, and the next block is its output, in which `…` stands for anything. One after
`<!-- run on replicas -->` is run against two of the program, on Redis.
"""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

PAGE, SOURCE, PROGRAM, PORT, OTHER_PORT, REDIS_URL = sys.argv[1:]
BLOCK = re.compile(r"(?:<!-- (file: \S+|run|run on replicas) -->\n)?```(\w+)\n(.*?)```", re.S)


def patched(text, diff):
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        before, after = ("".join(line[1:] for line in lines if line[0] in signs) for signs in (" -", " +"))
        assert not before or text.count(before) == 1, f"this is not in the file exactly once:\n{before}"
        text = text.replace(before, after) if before else text + after
    return text


@contextmanager
def serving(**settings):
    server = subprocess.Popen([PROGRAM], env={**os.environ, **settings})
    try:
        while socket.socket().connect_ex(("127.0.0.1", int(settings["PORT"]))) != 0:
            assert server.poll() is None, "the server ended"
            time.sleep(0.05)
        yield
    finally:
        server.kill()
        server.wait()


def run_against_servers(commands, on_replicas):
    subprocess.run(["cargo", "build", "--quiet"], check=True)
    replicas = [serving(PORT=port, REDIS_URL=REDIS_URL) for port in (PORT, OTHER_PORT)]
    with ExitStack() as running:
        for server in replicas if on_replicas else [serving(PORT=PORT)]:
            running.enter_context(server)
        return subprocess.run(["bash", "-ec", commands], check=True, stdout=subprocess.PIPE, text=True).stdout


def main():
    os.environ.pop("REDIS_URL", None)
    ports = {"3000": PORT, "3001": OTHER_PORT}
    page = re.sub(r"\b300[01]\b", lambda port: ports[port[0]], Path(PAGE).read_text())
    page = page.replace('git = "<URL of this repository>"', SOURCE)
    marks = [block[1] for block in BLOCK.finditer(page) if block[1]]
    assert "run" in marks and len(marks) == len(re.findall(r"<!-- (?:file|run)", page)), "a mark was not read"
    blocks, functions = BLOCK.finditer(page), ""
    for block in blocks:
        mark, language, text = block.groups()
        if mark in ("run", "run on replicas"):
            output = run_against_servers(functions + text, mark != "run").strip()
            functions += "".join(re.findall(r"^\w+\(\) \{.*?^\}\n", text, re.S | re.M))
            shown = next(blocks).group(3).strip()
            assert re.fullmatch(".*".join(map(re.escape, shown.split("…"))), output, re.S), f"{text}\ngives\n{output}"
            print(f"ok  {text.splitlines()[-1][:90]}")
        elif mark:
            path = Path(mark.removeprefix("file: "))
            path.parent.mkdir(exist_ok=True)
            path.write_text(patched(path.read_text(), text) if language == "diff" else text)


main()
