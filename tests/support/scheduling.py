"""A pytest plugin that chooses which tests run, in what order and on how many workers."""

import gc
import os
import shutil
from pathlib import Path

import pytest


def uses_stack(item):
    return "session_stack" in item.fixturenames


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers(config):
    """One more than the cores, since a test often waits. One file is done sooner with none."""
    cores = yield
    files = {Path(argument.partition("::")[0]) for argument in config.args}
    if _has_outside_servers() or (len(files) == 1 and files.pop().is_file()):
        return 0
    return int(os.environ.get("PYTEST_XDIST_AUTO_NUM_WORKERS") or min(cores + 1, 8))


def pytest_xdist_setupnodes():
    """Each worker then makes a home of its own, with its own Postgres and Valkey."""
    if _has_outside_servers():
        raise pytest.UsageError("Workers cannot share servers that were started apart. Omit -n.")
    shutil.rmtree(os.environ.pop("SYMFONIC_TEST_HOME"))


def pytest_collection_modifyitems(config, items):
    """System tests run when a path or -m asks for them."""
    if config.args_source != config.ArgsSource.ARGS and not config.option.markexpr:
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("system")])
        items[:] = [item for item in items if not item.get_closest_marker("system")]
    # A worker starts its stack once, before other tests have left it work, and then stops it.
    items.sort(key=lambda item: not uses_stack(item))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(f"{item.path}:{uses_stack(item)}"))


def pytest_collection_finish():
    """Or each full collection would walk every module and test again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """An idle stack would go on polling, and would take up the tasks that other tests queue."""
    stack = item.funcargs.get("session_stack")
    try:
        return (yield)
    finally:
        if stack and nextitem and not uses_stack(nextitem):
            stack.kill()


def _has_outside_servers():
    return "DATABASE_URL" in os.environ
