"""Users depend on these names. Removing one is a breaking change, and belongs in CHANGELOG.md."""

import inspect
from dataclasses import fields

import pytest
from typer.main import get_command

import accord
from accord.cli import app
from accord.mcp.server import TOOLS
from accord.memory.records.api import Records
from accord.remote.store import RemoteStore
from accord.store import LocalStore
from accord.wire.operations import OPERATIONS

PINNED = {
    "names": """
        AccordError Agent Claim Conflict ConsolidationFailed DatabaseError Dispute Entity ErasureIncomplete
        Escalation Event Explanation IncompatibleStore InvalidInput KeyReused Lease LeaseHeld LeaseLost
        Memory ModelError Neighbour NotAllowed NotFound Observation REMOVE Record Report Rival Store
        StoreStatus Verification connect merge_text render
    """,
    "store": """
        agents close configure conflicts consolidate entity events explain export forget import_file
        memories merge observe observe_many rate rebuild recall reembed resolve retract split status verify
    """,
    "records": """
        close_escalation couple create delete escalations get history lease list merge_rule patch release
        renew replace rules update via
    """,
    "verbs": """
        agents configure conflicts consolidate demo entity explain export forget import log mcp memories
        merge observe rate rebuild recall record reembed resolve retract serve split status token verify
    """,
    "record verbs": """
        couple create delete get history lease list merge-rule patch release renew replace rules
    """,
    "token verbs": """
        create list revoke
    """,
    "tools": """
        create_record entity explain lease_record list_records observe patch_record read_record recall
        retract
    """,
    "memory": """
        agents confidence id includes last_seen observation_ids outdated possibly_outdated record rivals
        score status tags
        text valid_from valid_to
    """,
    "connect": """
        consolidate_every create db encoder judge namespace token
    """,
    "routes": """
        DELETE:/escalations/{id} DELETE:/leases/{name} GET:/agents GET:/conflicts GET:/entities/{name}
        GET:/escalations GET:/events GET:/history/{name} GET:/memories GET:/memories/{id} GET:/records
        GET:/records/{name} GET:/rules GET:/status POST:/consolidate POST:/escalations POST:/forget
        POST:/leases/{name} POST:/memories/{id}/resolve POST:/memories/{id}/retract
        POST:/memories/{id}/split POST:/merge POST:/observations POST:/rebuild POST:/recall POST:/rules
        POST:/verify PUT:/agents/{name} PUT:/leases/{name} PUT:/records/{name} PUT:/settings
    """,
}


def public(kind):
    return [name for name in dir(kind) if not name.startswith("_")]


def present():
    verbs = get_command(app).commands
    return {
        "names": accord.__all__,
        "store": public(accord.Store),
        "records": public(Records),
        "verbs": verbs,
        "record verbs": verbs["record"].commands,
        "token verbs": verbs["token"].commands,
        "tools": TOOLS,
        "memory": [field.name for field in fields(accord.Memory)],
        "connect": inspect.signature(accord.connect).parameters,
        "routes": [f"{each.verb}:{each.path}" for each in OPERATIONS.values()],
    }


@pytest.mark.parametrize("kind", PINNED)
def test_the_public_names_are_the_pinned_ones(kind):
    assert sorted(present()[kind]) == sorted(PINNED[kind].split())


@pytest.mark.parametrize("kind", [LocalStore, RemoteStore])
def test_each_store_implements_the_whole_protocol_itself(kind):
    assert kind.__bases__ == (accord.Store,)
    assert set(public(accord.Store)) - vars(kind).keys() == {"export", "import_file"}
