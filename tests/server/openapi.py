import re
from pathlib import Path

import yaml
from openapi_schema_validator import OAS31Validator

SPEC = yaml.safe_load((Path(__file__).parents[2] / "docs/openapi.yaml").read_text())
OPERATIONS = sorted((m.upper(), p[1:]) for p, methods in SPEC["paths"].items() for m in methods)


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
    OAS31Validator(schema | {"components": SPEC["components"]}).validate(reply)
