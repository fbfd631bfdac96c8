#!/usr/bin/env python3
"""Calls every operation of a JSON document through the gateway, and judges what the upstream gets.

    tests/openapi/judge.py target/release/gateway api.json

It is written from the OpenAPI specification, and shares nothing with sezzlee. Values come from the
document; of a published schema it reads only the arguments' names. It needs Python 3.11 and the
jsonschema package.
"""

import argparse
import base64
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from compare import Mismatch, check, decoded_path
from document import Document, is_json
from generate import AWKWARD, File, Generator, Impossible, validator
from harness import Gateway, Upstream, tool_names

# The chance that each optional parameter or property is given.
SETS = {"minimal": 0, "mixed": 0.5, "full": 1}
ATTEMPTS = 60
PREFIX = "/base"
ID = re.compile(r"(^|[_-])id$|Id$|ID$")


@dataclass
class Call:
    parameters: list = field(default_factory=list)
    has_body: bool = False
    body: object = None


class Judge:
    def __init__(self, document, gateway, upstream, seed):
        self.document, self.gateway, self.upstream, self.seed = document, gateway, upstream, seed
        self.admits = validator(document)
        self.compared = 0

    def admitted(self, schema, random, share, depth, **options):
        """Later attempts give fewer properties or more, since `oneOf` can rule out all and none."""
        for attempt in range(ATTEMPTS):
            chance = share if attempt < ATTEMPTS // 4 else random.random()
            value = Generator(self.document, random, chance, **options).value(schema, depth)
            if self.admits(schema, value):
                return value
        raise Impossible

    def generate(self, operation, random, share):
        call = Call()
        for parameter in operation.parameters:
            if parameter.get("required") or parameter["in"] == "path" or random.random() < share:
                holder = next(iter(parameter["content"].values())) if "content" in parameter else parameter
                value = self.admitted(holder.get("schema", {}), random, share, 1, text=text_for(parameter))
                call.parameters.append((parameter, value))
        # Some servers decode a slash before they route. A value that would then name another
        # operation is to be refused, so it is no test of this one.
        if set(self.document.templates_matching(decoded_path(operation.path, call.parameters))) - {operation.path}:
            call.parameters = [(p, without_slash(v) if p["in"] == "path" else v) for p, v in call.parameters]
        body = operation.body
        if body and (body.required or share):
            in_json = is_json(body.media_type)
            files = not in_json and not body.media_type.startswith("text/")
            call.body = self.admitted(body.schema, random, share, 0, in_json=in_json, files=files)
            call.has_body = body.required or in_json or call.body != {}
        return call

    def arguments(self, operation, call, published):
        """Lays the values out as the manual says."""
        arguments = {argument_name(p, published): value for p, value in call.parameters}
        if not call.has_body:
            return arguments
        rest = published - {argument_name(parameter, published) for parameter in operation.parameters}
        schema = self.document.resolve(operation.body.schema)
        has_one_field_named_body = list(schema.get("properties", {})) == ["body"] and operation.body.required
        if (rest == {"body"} and not has_one_field_named_body) or not isinstance(call.body, dict):
            return arguments | {"body": call.body}
        # Only an id may be one argument for both path and body. A `name` may be a new name.
        fields = Generator(self.document, Random(0), 0).writable(operation.body.schema)
        in_path = {p["name"]: value for p, value in call.parameters if p["in"] == "path"}
        ids = {name: in_path[name] for name in fields if name in in_path and ID.search(name)}
        call.body |= ids
        for name, value in call.body.items():
            argument = portable(name) if name not in published and portable(name) in published else name
            if argument in arguments and name not in ids:
                raise Mismatch(f"layout: `{name}` is one argument for a parameter and a property")
            arguments[argument] = value
        return arguments

    def judge(self, operation, tool):
        """Gives the first fault, or `None`."""
        published = set(tool["inputSchema"]["properties"])
        for label, share in SETS.items():
            random = Random(f"{self.seed} {operation.method} {operation.path} {label}")
            arguments = None
            try:
                call = self.generate(operation, random, share)
                arguments = json.loads(json.dumps(self.arguments(operation, call, published), default=upload))
                self.upstream.requests.clear()
                result = self.gateway.result("tools/call", {"name": tool["name"], "arguments": arguments})
                if len(self.upstream.requests) != 1:
                    raise Mismatch(f"refused: {result['content'][0]['text'][:600]}")
                self.compared += 1
                check(operation, call, self.upstream.requests[0], PREFIX)
            except Impossible:
                return f"not generated: the judge found no {label} values that the document admits"
            except Mismatch as mismatch:
                return f"{mismatch}\n    {label}: {json.dumps(arguments)[:400]}"
        return None


def text_for(parameter):
    if parameter["in"] in ("header", "cookie"):
        return "a&b=c+d/e"
    return AWKWARD.replace(" ", "") if parameter.get("style") == "spaceDelimited" else AWKWARD


def without_slash(value):
    return value.replace("/", "-") if isinstance(value, str) else value


def portable(name):
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("_")


def argument_name(parameter, published):
    name = parameter["name"]
    candidates = (f"{parameter['in']}_{portable(name)}", name, portable(name))
    return next((candidate for candidate in candidates if candidate in published), name)


def upload(file: File):
    return {"data": base64.b64encode(file.data).decode()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gateway")
    parser.add_argument("document")
    parser.add_argument("--seed", default="0")
    options = parser.parse_args()

    document, upstream = Document(options.document), Upstream()
    command = [options.gateway, "--openapi", options.document, "--upstream", upstream.url + PREFIX]
    names, verdicts = tool_names(command), Counter()
    with Gateway(command) as gateway:
        tools = {tool["name"]: tool for tool in gateway.result("tools/list", {})["tools"]}
        judge = Judge(document, gateway, upstream, options.seed)
        for operation in document.operations():
            name = names.get((operation.method, operation.path))
            fault = judge.judge(operation, tools[name]) if name else "left out: it is not a tool"
            verdicts[fault.split(":")[0] if fault else "right"] += 1
            if fault:
                print(f"{operation.method} {operation.path}\n    {fault}")
    right, total = verdicts["right"], verdicts.total()
    print(f"{right} of {total} operations are right ({right / max(total, 1):.2%}): {dict(verdicts)}")
    print(f"{judge.compared} requests were compared")
    raise SystemExit(0 if total and right == total else 1)


if __name__ == "__main__":
    main()
