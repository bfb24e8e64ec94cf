"""Row-level security and same-tenant foreign keys, as constraints that migrations write.

Migrations name these classes, and a database keeps the SQL that they gave when it was migrated.
So neither may move or change: a different rule is a new class, with a migration to it.
"""

from typing import Any

from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.backends.ddl_references import Statement
from django.db.models import BaseConstraint, Model

TENANT_SETTING = "symfonic.tenant"


def isolated(*foreign_keys: str) -> list[BaseConstraint]:
    """The constraints of a tenant's table. Name each foreign key to another such table."""
    prefix = "%(app_label)s_%(class)s"
    return [
        RowSecurity(name=f"{prefix}_rls"),
        *(SameTenant(name=f"{prefix}_{field}_tenant", field=field) for field in foreign_keys),
    ]


class _SchemaRule(BaseConstraint):
    def constraint_sql(self, model: Any, schema_editor: Any) -> Any:
        # These cannot stand inside CREATE TABLE, and may name a table that comes later.
        schema_editor.deferred_sql.append(self.create_sql(model, schema_editor))

    def validate(self, *args: Any, **kwargs: Any) -> None:
        """Only the database can tell."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SchemaRule) and self.deconstruct() == other.deconstruct()


class RowSecurity(_SchemaRule):
    """Rows are seen and written only inside their tenant's scope, even by the table's owner."""

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        # The setting reads as '' once a transaction that set it has ended. The subquery makes
        # Postgres read it once, and not for every row.
        return Statement(
            "ALTER TABLE %(table)s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; "
            "CREATE POLICY %(name)s ON %(table)s USING (tenant_id = "
            f"(SELECT nullif(current_setting('{TENANT_SETTING}', true), '')::uuid))",
            **_names(self, model, schema_editor),
        )

    def remove_sql(self, model: Any, schema_editor: Any) -> Any:
        return Statement(
            "DROP POLICY %(name)s ON %(table)s; "
            "ALTER TABLE %(table)s NO FORCE ROW LEVEL SECURITY, DISABLE ROW LEVEL SECURITY",
            **_names(self, model, schema_editor),
        )


class SameTenant(_SchemaRule):
    """A plain foreign key ignores row-level security, and would accept another tenant's row."""

    def __init__(self, *, name: str, field: str) -> None:
        super().__init__(name=name)
        self.field = field

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        field: Any = model._meta.get_field(self.field)
        target, quote = field.related_model._meta, schema_editor.quote_name
        return Statement(
            "CREATE UNIQUE INDEX IF NOT EXISTS %(index)s ON %(target)s (%(key)s, tenant_id); "
            "ALTER TABLE %(table)s ADD CONSTRAINT %(name)s FOREIGN KEY (%(column)s, tenant_id) "
            "REFERENCES %(target)s (%(key)s, tenant_id) DEFERRABLE INITIALLY DEFERRED",
            index=quote(f"{target.db_table}_id_tenant"),
            target=quote(target.db_table),
            key=quote(target.pk.column),
            column=quote(field.column),
            **_names(self, model, schema_editor),
        )

    def remove_sql(self, model: Any, schema_editor: Any) -> Any:
        return Statement(
            "ALTER TABLE %(table)s DROP CONSTRAINT IF EXISTS %(name)s",
            **_names(self, model, schema_editor),
        )

    def deconstruct(self) -> Any:
        path, args, kwargs = super().deconstruct()
        return path, args, {**kwargs, "field": self.field}


def _names(
    rule: _SchemaRule, model: type[Model], editor: BaseDatabaseSchemaEditor
) -> dict[str, str]:
    return {"table": editor.quote_name(model._meta.db_table), "name": editor.quote_name(rule.name)}
