import re
from pathlib import Path

import yaml
from openapi_schema_validator import OAS31Validator

SPEC = yaml.safe_load((Path(__file__).parents[2] / "docs/openapi.yaml").read_text())
OPERATIONS = sorted((m.upper(), p[1:]) for p, methods in SPEC["paths"].items() for m in methods)


def closed(part):
    """The file lets later releases add fields. This release must list all of its own."""
    if isinstance(part, list):
        return [closed(each) for each in part]
    if not isinstance(part, dict):
        return part
    extra = {"additionalProperties": False} if "properties" in part else {}
    return {key: closed(value) for key, value in part.items()} | extra


COMPONENTS = closed(SPEC["components"])
COMPONENTS["schemas"]["Error"] = SPEC["components"]["schemas"]["Error"]  # Jupyter's have more


def check_shape(schema, value):
    OAS31Validator(schema | {"components": COMPONENTS}).validate(value)


def check_reply(method, route, status, reply):
    path = "/" + re.sub(r"^jobs/.*", "jobs/{id}", route)
    responses = SPEC["paths"][path][method.lower()]["responses"]
    if status >= 400:
        schema = {"$ref": "#/components/schemas/Error"}
    else:
        response = responses[str(status)]
        if "$ref" in response:
            response = SPEC["components"]["responses"][response["$ref"].rpartition("/")[2]]
        schema = response["content"]["application/json"]["schema"]
    check_shape(schema, reply)
