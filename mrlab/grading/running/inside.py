"""The only part of the grader that runs in the student's kernel."""

import ast
import gc
import json
import os
import sys
import traceback
from typing import Any

from mrlab.display import clip, short

# Set in a kernel that is being graded, where a cell that calls validate must not start another.
GRADING_VARIABLE = "MRLAB_GRADING"


def is_being_tested() -> bool:
    by_nbval = ".ipynb::" in os.environ.get("PYTEST_CURRENT_TEST", "")
    return by_nbval or GRADING_VARIABLE in os.environ or "NBGRADER_EXECUTION" in os.environ


def main() -> None:
    """Start the kernel, without what only a person at the keyboard would use."""
    gc.disable()  # loading makes many objects, and no garbage
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # it would double the time to start
    from ipykernel.kernelapp import IPKernelApp

    from mrlab.checking.processes import keep_warm

    app = IPKernelApp.instance()
    app.initialize([*sys.argv[1:], "--HistoryManager.enabled=False"])
    del sys.modules["debugpy"]
    _prepare(app.shell)
    keep_warm()  # the grader ends all of this kernel's processes
    gc.freeze()
    gc.enable()
    app.start()


def _prepare(shell: Any) -> None:
    # IPython's exit() lets its cell pass and stops the kernel a moment later, during the next.
    shell.ask_exit = sys.exit
    shell.InteractiveTB.set_mode("Plain")
    shell.user_ns["_mrlab_differ"] = differ
    shell.ast_transformers.append(_ShowBothSides())


def tell(shell: Any) -> None:
    """Print what the last cell raised, for a test that must raise."""
    last = shell.last_execution_result
    error = last.error_in_exec if last.error_before_exec is None else last.error_before_exec
    frames = traceback.extract_tb(getattr(error, "__traceback__", None))
    raised = {
        "kinds": [kind.__name__ for kind in type(error).__mro__] if error is not None else [],
        "message": clip(str(error), 2000),
        "line": next((frame.line for frame in frames if frame.name == "<module>"), ""),
        "within": bool(frames) and frames[-1].name != "<module>",  # a function that it called
    }
    print(json.dumps(raised))


def differ(left: object, right: object) -> str:
    return f"These should be equal:\n  left:  {short(left, 400)}\n  right: {short(right, 400)}"


class _ShowBothSides(ast.NodeTransformer):
    """Gives a bare `assert a == b` a message with both values, for the feedback page."""

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        match node:
            case ast.Assert(ast.Compare(left, [ast.Eq()], [right]) as test, None):
                names = ["_mrlab_left", "_mrlab_right"]
                test.left = ast.NamedExpr(ast.Name(names[0], ast.Store()), left)
                test.comparators = [ast.NamedExpr(ast.Name(names[1], ast.Store()), right)]
                sides: list[ast.expr] = [ast.Name(name, ast.Load()) for name in names]
                node.msg = ast.Call(ast.Name("_mrlab_differ", ast.Load()), sides, [])
        return node

    def _leave(self, node: ast.AST) -> ast.AST:
        return node  # functions and classes may be sent to workers, and stay as they were written

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = _leave
