import pytest

import accord


def refused(write, *arguments, **options):
    with pytest.raises(accord.Conflict) as caught:
        write(*arguments, **options)
    return caught.value


def edit(records, name, changes=None, agent="person", **options):
    """A patch by someone who has just read the record."""
    return records.patch(name, changes, version=records.get(name).version, agent=agent, **options)
