from hypothesis import HealthCheck, settings


def seeded(examples):
    """The same examples on every run, however slow the machine. They share a test's fixtures."""
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
    )
