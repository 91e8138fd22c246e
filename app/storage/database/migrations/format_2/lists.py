"""Format 2: lists have ids and kinds, and entries have hours, uses and their cameras' ids."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Integer, Text, bindparam, column, select, table, text

from platewatch.app.storage.database.migrations.format_2.passes import list_id
from platewatch.app.storage.database.migrations.steps import INT64, create_table, owned_by

_KEPT = "id, key, plate, label, label_key, valid_from_us, valid_until_us, cameras"
_ADD_LIST = text("INSERT INTO lists VALUES (:id, :key, :name, 'allow', :near_matches, 0, NULL)")
_ADD_ENTRIES = text(
    f"INSERT INTO list_entries ({_KEPT}, list_id, spaced, used) "
    f"SELECT {_KEPT}, :id, '', 0 FROM old_entries WHERE list_key = :key"
)
_ADD_NAME = text("INSERT INTO names VALUES (:facet, :id, :name, '', true, 0)")

_entries = table("list_entries", column("id"), column("cameras", JSON))


def upgrade() -> None:
    run = op.get_bind().execute
    old_lists = run(text("SELECT key, name, near_matches FROM lists")).mappings().all()
    op.execute("CREATE TABLE old_entries AS SELECT * FROM list_entries")
    op.drop_table("list_entries")
    op.drop_table("lists")
    _create_tables()
    for old in old_lists:  # any of them may open a gate, so each is an allow list
        row = {**old, "id": list_id(old["name"]), "facet": "list"}
        for statement in (_ADD_LIST, _ADD_ENTRIES, _ADD_NAME):
            run(statement, row)
    op.drop_table("old_entries")
    _refer_to_cameras_by_id()


def _create_tables() -> None:
    columns = {"key": Text, "name": Text, "kind": Text, "near_matches": Boolean, "revision": INT64}
    create_table("lists", {"id": Text}, columns, Column("last_import", JSON))
    op.create_index("lists_by_key", "lists", ["key"], unique=True)
    texts = dict.fromkeys(["list_id", "key", "plate", "spaced", "label", "label_key"], Text)
    optional: dict[str, Any] = {"valid_from_us": INT64, "valid_until_us": INT64, "cameras": JSON}
    optional |= {"hours": Text, "time_zone": Text, "uses": Integer, "used_by": JSON}
    for name in ("list_entries", "replaced_entries"):
        others: list[Column[Any]] = [Column(*each) for each in optional.items()]
        owner = owned_by(name, "list_id", "lists.id")
        create_table(name, {"id": INT64}, texts | {"used": Integer}, *others, owner)
    op.create_index("list_entries_by_key", "list_entries", ["key"])
    op.create_index("list_entries_by_list_id", "list_entries", ["list_id", "id"])


def _refer_to_cameras_by_id() -> None:
    """Only the stored cameras are known here. The others are still found by their names."""
    run = op.get_bind().execute
    cameras = run(text("SELECT id, name FROM cameras")).all()
    for id, name in cameras:
        run(_ADD_NAME, {"facet": "camera", "id": id, "name": name})
    ids = {name.casefold(): id for id, name in cameras} | {name: id for id, name in cameras}
    changes = [
        {
            "entry": id,
            "cameras": [ids.get(name) or ids.get(name.casefold(), name) for name in names],
        }
        for id, names in run(select(_entries).where(_entries.c.cameras.is_not(None)))
    ]
    if changes:
        run(_entries.update().where(_entries.c.id == bindparam("entry")), changes)
