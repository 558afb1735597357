import inspect
from typing import get_type_hints

import pytest

from vaultwire.adapters.cli import render
from vaultwire.engine.api import calls
from vaultwire.engine.generation.context import Context
from vaultwire.engine.runtime.vault import Vault
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.operations import OPERATIONS
from vaultwire.schemas.operations.base import ReadOperation, ServiceOperation, WriteOperation
from vaultwire.schemas.operations.console import PAGE_OPERATIONS
from vaultwire.schemas.operations.writes import WriteInput, WriteResult


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_each_row_has_a_function_with_its_types_and_a_rendering(operation):
    function = calls.find_handler(operation.name).run
    hints = get_type_hints(function)
    *given, request = (hints[name] for name in inspect.signature(function).parameters)
    assert (
        given
        == {ReadOperation: [Context], WriteOperation: [PlanContext], ServiceOperation: [Vault, Caller]}[type(operation)]
    )
    assert issubclass(operation.input, request)
    if operation.writes:
        assert issubclass(operation.input, WriteInput) and issubclass(operation.output, WriteResult)
        assert hints["return"].__name__ == "Plan"
    else:
        assert hints["return"] is operation.output
    assert set(operation.arguments) <= set(operation.input.__struct_fields__)

    if operation not in PAGE_OPERATIONS:  # The console's templates show these answers.
        assert render.render.dispatch(operation.output) is not render.render.dispatch(object)
