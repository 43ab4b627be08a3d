"""The service does what its OpenAPI description says."""

import os

import hypothesis
import pytest

pytest.importorskip("schemathesis")

import schemathesis
from schemathesis.specs.openapi import checks

from tasks import FLASHLIGHT

LAMP = FLASHLIGHT.read_text()
EXAMPLES = int(os.environ.get("SATPLAN_FUZZ", 4))
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_generated_requests_find_no_server_error(server, mode):
    server.job(path := server.submit("solve", {"domain": LAMP}))
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")

    @hypothesis.settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(data=hypothesis.strategies.data())
    def fuzz(operation, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        # Random texts and ids would never get past the first step.
        if data.draw(hypothesis.strategies.booleans()):
            if "id" in case.path_parameters:
                case.path_parameters["id"] = path.rpartition("/")[2]
            elif isinstance(case.body, dict) and "compare" not in case.path:
                case.body |= {"domain": LAMP, "problem": "", "table": ""}
        assert '"internal_error"' not in case.call_and_validate(checks=CHECKS).text

    for operation in (found.ok() for found in schema.get_all_operations()):
        if mode.is_positive or operation.body:
            fuzz(operation)
