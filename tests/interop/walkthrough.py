"""Follows docs/walkthrough.md in the current folder, as its reader would.

usage: walkthrough.py PAGE SOURCE PORT PROGRAM

SOURCE stands for the page's `git = ".."`, and PROGRAM is what `cargo build` makes. A block after
`<!-- file: PATH -->` is that file, or a change to it. One after `<!-- run -->` is run against the
current program, and the next block is its output, in which `…` stands for anything.
"""

import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

PAGE, SOURCE, PORT, PROGRAM = sys.argv[1:]
BLOCK = re.compile(r"(?:<!-- (file: \S+|run) -->\n)?```(\w+)\n(.*?)```", re.S)


def patched(text, diff):
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        before, after = ("".join(line[1:] for line in lines if line[0] in signs) for signs in (" -", " +"))
        assert not before or text.count(before) == 1, f"this is not in the file exactly once:\n{before}"
        text = text.replace(before, after) if before else text + after
    return text


def run_against_server(commands):
    subprocess.run(["cargo", "build", "--quiet"], check=True)
    server = subprocess.Popen([PROGRAM])
    try:
        while socket.socket().connect_ex(("127.0.0.1", int(PORT))) != 0:
            assert server.poll() is None, "the server ended"
            time.sleep(0.05)
        return subprocess.run(["bash", "-ec", commands], check=True, stdout=subprocess.PIPE, text=True).stdout
    finally:
        server.kill()
        server.wait()


def main():
    os.environ.pop("REDIS_URL", None)
    page = Path(PAGE).read_text().replace(":3000", f":{PORT}").replace('git = "<URL of this repository>"', SOURCE)
    blocks, functions = BLOCK.finditer(page), ""
    for block in blocks:
        mark, language, text = block.groups()
        if mark == "run":
            output = run_against_server(functions + text).strip()
            functions += "".join(re.findall(r"^\w+\(\) \{.*?^\}\n", text, re.S | re.M))
            shown = next(blocks).group(3).strip()
            assert re.fullmatch(".*".join(map(re.escape, shown.split("…"))), output, re.S), f"{text}\ngives\n{output}"
            print(f"ok  {text.splitlines()[-1][:90]}")
        elif mark:
            path = Path(mark.removeprefix("file: "))
            path.parent.mkdir(exist_ok=True)
            path.write_text(patched(path.read_text(), text) if language == "diff" else text)


main()
