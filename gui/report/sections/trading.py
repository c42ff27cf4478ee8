from collections.abc import Iterator


def blocks(subject):
    return iter(())
