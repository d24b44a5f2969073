"""A Schemathesis hook. A webhook's URL and an encoder's name are what can make the service call out, so no generated
request may carry either: not as a field, not as a parameter, and not inside a string that holds JSON."""

import re

import schemathesis

OUTWARD = "webhook_url|encoder"


def without_outward(value):
    if isinstance(value, dict):
        return {name: without_outward(item) for name, item in value.items() if not re.search(OUTWARD, str(name))}
    if isinstance(value, list | tuple):
        return type(value)(map(without_outward, value))
    if isinstance(value, str):
        return re.sub(OUTWARD, "removed", value)
    if isinstance(value, bytes):
        return re.sub(OUTWARD.encode(), b"removed", value)
    return value


@schemathesis.hook
def before_call(context, case, kwargs):
    for part in ("query", "body"):
        if re.search(OUTWARD, repr(getattr(case, part))):
            setattr(case, part, without_outward(getattr(case, part)))
    assert not re.search(OUTWARD, repr((case.query, case.body, kwargs)))
