from dataclasses import fields

import pytest

from engine.storage.schema import BY_TAG


@pytest.mark.parametrize("tag", BY_TAG)
def test_every_field_has_a_stored_key(tag):
    record = BY_TAG[tag]
    assert sorted(record.fields.values()) == sorted(field.name for field in fields(record.cls))
