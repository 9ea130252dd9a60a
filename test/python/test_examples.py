"""Runs the Python examples of the documents, as they are printed. Each checks its own result."""

import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
EXAMPLES = {
    f"{page}:{number}": code
    for page in ("README.md", "docs/python.md")
    for number, code in enumerate(
        re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL), 1
    )
}


def test_both_pages_have_examples():
    assert {"README.md:1", "docs/python.md:1"} <= EXAMPLES.keys()


@pytest.mark.parametrize("name", EXAMPLES, ids=lambda name: name.removeprefix("docs/"))
def test_example(name, request):
    code = EXAMPLES[name]
    assert "assert " in code
    for library in ("numpy", "zarr", "torch"):
        if re.search(rf"^import .*\b{library}\b", code, re.MULTILINE):
            request.getfixturevalue(library)
    exec(compile(code, name, "exec"), {})
