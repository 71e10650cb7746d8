"""Writes `holobiont/inputs.py` and `holobiont/records.py` from the JSON Schema of the Rust types."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
HEADER = '# Generated from bindings/schema.json by `pixi run generate`. Do not edit.\n"""{}"""'

# Keyword arguments: a type without the fields that Python takes in a form of its own.
KEYWORDS = {
    "ColonySettings": ("Config", ["models", "judges"]),
    "ModelSettings": ("Model", ["name"]),
    "QuestionOptions": ("Question", ["text"]),
    "NoteOptions": ("Note", ["text"]),
    "CueOptions": ("Cue", ["text", "k"]),
    "TaskOptions": ("Task", ["text", "tools", "output", "check", "stream"]),
}
GIVEN = [*KEYWORDS, "Judges", "Task", "Arm", "Recorded", "ChoiceOptions", "FailureKind", "Stop"]
GIVEN += ["IntuitionSettings", "Card", "DeckSettings", "MemorySettings", "Subject"]
RETURNED = ["Outcome", "Choice", "Status", "Report", "Fossil", "Reflection", "IntuitionStatus"]
RETURNED += ["RouteExplanation", "Anchoring", "DeckReport", "Trust", "BlindSpot", "Recalled", "MemoryRecord"]
RETURNED += ["GrowthScan", "Proposal", "FunctionCall"]
GIVEN += ["CompareSettings"]
RETURNED += ["Evaluation"]

IMPORTS = (
    "from typing import TYPE_CHECKING, TypedDict\nif TYPE_CHECKING:\n from typing_extensions import Required"
)
OPTIONS = """--input-file-type jsonschema --target-python-version 3.10 --skip-root-model
    --enum-field-as-literal all --use-type-alias --use-schema-description --use-field-description
    --use-single-line-docstring --formatters builtin"""


def definitions() -> dict[str, Any]:
    types: dict[str, Any] = json.loads((HERE.parent / "bindings/schema.json").read_bytes())["definitions"]
    for name, (whole, omitted) in KEYWORDS.items():
        kept = {field: schema for field, schema in types[whole]["properties"].items() if field not in omitted}
        types[name] = types[whole] | {
            "properties": kept,
            "description": f"A {whole.lower()}'s keyword arguments.",
        }
    # `Colony` takes the routing's settings directly too.
    types["ColonySettings"]["properties"] |= {
        name: schema
        for name, schema in types["Routing"]["properties"].items()
        if name not in types["Config"]["properties"]
    }
    path = {"anyOf": [{"type": "string"}, {"type": "string", "customTypePath": "pathlib.Path"}]}
    for name in ("cards", "personas"):
        listed = dict(types["ColonySettings"]["properties"][name])
        description = listed.pop("description") + " They may be given as the paths of files."
        forms = [listed, path, {"type": "array", "items": path}]
        types["ColonySettings"]["properties"][name] = {"description": description, "anyOf": forms}
    return types


def reachable(types: dict[str, Any], roots: list[str]) -> dict[str, Any]:
    names = list(roots)
    for name in names:
        names += sorted(set(re.findall(r'"#/definitions/(\w+)"', json.dumps(types[name]))) - set(names))
    return {name: types[name] for name in names}


def module(name: str, summary: str, types: dict[str, Any], style: str) -> str:
    def run(command: list[str], text: str) -> str:
        return subprocess.run(
            command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True
        ).stdout

    options = [*OPTIONS.split(), *style.split(), "--custom-file-header", HEADER.format(summary)]
    source = run(["datamodel-codegen", *options], json.dumps({"definitions": types}))
    # Annotations are never evaluated, so the package needs no `typing_extensions` at run time.
    source = source.replace("from typing_extensions import Required, TypedDict", IMPORTS)
    as_file = ["--quiet", "--stdin-filename", str(HERE / "holobiont" / name)]
    return run(["ruff", "format", *as_file], run(["ruff", "check", "--fix-only", *as_file], source))


def modules() -> dict[str, str]:
    types = definitions()
    records = reachable(types, RETURNED)
    for name, record in records.items():
        # A field that the JSON leaves out is empty, and `_display.record` fills it in.
        if "properties" in record:
            records[name] = record | {"required": list(record["properties"])}
    given = "--output-model-type typing.TypedDict --no-use-closed-typed-dict --use-total-false-for-typed-dict"
    returned = "--output-model-type dataclasses.dataclass --frozen-dataclasses --strict-nullable"
    return {
        "inputs.py": module("inputs.py", "The dicts that Holobiont takes.", reachable(types, GIVEN), given),
        "records.py": module("records.py", "What Holobiont gives back.", records, returned),
    }


if __name__ == "__main__":
    for name, source in modules().items():
        path = HERE / "holobiont" / name
        if "--check" not in sys.argv:
            path.write_text(source, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != source:
            sys.exit(f"{path} is out of date: run `pixi run generate`")
