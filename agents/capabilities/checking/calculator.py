"""`calculate`: exact arithmetic, so that a derived figure has a result behind it too."""

import ast
import operator
from decimal import Context, Decimal, DecimalException, localcontext

from agents.kernel.errors import ToolError
from agents.kernel.tools import ToolOutput, tool

MAX_DIGITS = 24  # Before the decimal point.
MAX_LENGTH = 1000
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_HELP = "Use only numbers, + - * / and brackets, with a decimal point and no separators or signs."


@tool(effect="read")
def calculate(expression: str) -> ToolOutput:
    """Do arithmetic on numbers from results, such as (120.5 - 98) / 98."""
    try:
        with localcontext(Context(prec=40)):
            value = _evaluate(_parse(expression))
            if value.adjusted() >= MAX_DIGITS:
                raise ToolError("The result is too large.")
            result = f"{(round(value, 6) + 0).normalize():f}"
    except DecimalException as error:
        raise ToolError("That divides by zero, or has a number that is too large.") from error
    return ToolOutput({"result": result}, f"`{' '.join(expression.split())}` = **{result}**")


def operands(expression: str) -> list[Decimal]:
    return [_evaluate(x) for x in ast.walk(_parse(expression)) if isinstance(x, ast.Constant)]


def _parse(expression: str) -> ast.expr:
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The limit is {MAX_LENGTH:,} characters.")
    if not set(expression) <= set("0123456789.+-*/() \n"):
        raise ToolError(_HELP)
    try:
        return ast.parse(" ".join(expression.split()), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ToolError(_HELP) from error


def _evaluate(node: ast.expr) -> Decimal:
    match node:
        case ast.Constant(int() | float() as number):
            return Decimal(repr(number))
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return -_evaluate(operand) if isinstance(sign, ast.USub) else _evaluate(operand)
        case ast.BinOp(left, action, right) if type(action) in _OPERATORS:
            return Decimal(_OPERATORS[type(action)](_evaluate(left), _evaluate(right)))
    raise ToolError(_HELP)
