"""Renders templates as transformers' apply_chat_template does, on 6 July 2024 at 09:05.

Reads {"templates": [source], "inputs": [variables]}. Writes, for each template, its text for each input, or null
where Jinja2 raises.
"""

import json
import sys
from datetime import datetime

from jinja2 import TemplateError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.sandbox import ImmutableSandboxedEnvironment


class Generation(Extension):
    """{% generation %} marks an assistant's text for training, and writes it unchanged."""

    tags = {"generation"}

    def parse(self, parser):
        next(parser.stream)
        body = parser.parse_statements(["name:endgeneration"], drop_needle=True)
        return nodes.CallBlock(self.call_method("write"), [], [], body)

    def write(self, caller):
        return caller()


def raise_exception(message):
    raise TemplateError(message)


def tojson(value, ensure_ascii=False, indent=None, separators=None, sort_keys=False):
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys)


def render(template, variables):
    try:
        return template.render({"tools": None, "documents": None, **variables})
    except Exception:
        return None


environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=[Generation, loopcontrols])
environment.filters["tojson"] = tojson
environment.globals.update(raise_exception=raise_exception, strftime_now=datetime(2024, 7, 6, 9, 5).strftime)

job = json.load(sys.stdin.buffer)
templates = map(environment.from_string, job["templates"])
json.dump([[render(template, each) for each in job["inputs"]] for template in templates], sys.stdout)
