"""Settles which columns are read: those that the owner named, a known till's, or a proposal."""

from collections.abc import Mapping
from dataclasses import dataclass

from store_copilot.importing.columns import FIELDS, is_personal
from store_copilot.importing.formats import Format, format_of, positions
from store_copilot.importing.header import Header
from store_copilot.importing.options import Choices, Kind, Layout, Undecided
from store_copilot.importing.proposal import Proposal, propose
from store_copilot.importing.tables import Table
from store_copilot.names import folded
from tenants.errors import Invalid

_NEEDED: dict[Kind, dict[str, set[str]]] = {
    "sales": {"a date": {"date"}, "a product's name or SKU": {"sku", "name"}},
    "catalogue": {
        "a product's name or SKU": {"sku", "name"},
        "a price, cost or stock": FIELDS["catalogue"].keys() - {"sku", "name", "location"},
    },
}


@dataclass(frozen=True)
class Plan:
    layout: Layout
    format: Format | None
    # A field with a column for each location also has "stock 2", "stock 3" and so on.
    columns: dict[str, int]
    is_confirmed: bool  # The mapping is the owner's.
    notes: list[str]


def plan_columns(
    table: Table, header: Header, choices: Choices, *, file_name: str, sheets: tuple[str, ...]
) -> Plan:
    """Raises `Undecided`, with the best proposal, unless the file can be read without a guess."""
    known = format_of(header.plain)
    if known and choices.kind in (None, known.kind):
        proposal = Proposal(known.kind, _first(known.columns, header))
    else:
        proposal = propose(table, header, choices.kind, file_name)
    if choices.mapping:
        proposal = _given(choices.mapping, choices.kind, proposal.kind, header)
    kind, columns = proposal.kind, proposal.columns
    known = known if known and known.kind == kind else None
    mapping = {name: header.headings[columns[name]] for name in FIELDS[kind] if name in columns}
    layout = Layout(kind, known.name if known else "", header.headings, header.key, mapping, sheets)
    if doubts := proposal.doubts + _lacks(proposal, header):
        answers = [(heading, heading) for heading in header.headings if not is_personal(heading)]
        message = f"{' '.join(doubts)} Say which column holds what."
        raise Undecided(message, "mapping", answers, layout)
    if known:
        columns = columns | _first(known.own, header) | _other_locations(known, columns, header)
    elif not choices.mapping:
        proposal.notes += _unread(columns, header)
    return Plan(layout, known, columns, bool(choices.mapping), proposal.notes)


def _first(patterns: Mapping[str, str], header: Header) -> dict[str, int]:
    return {name: at[0] for name, each in patterns.items() if (at := positions(each, header.plain))}


def _given(mapping: Mapping[str, str], kind: Kind | None, likely: Kind, header: Header) -> Proposal:
    mapping = {name: heading for name, heading in mapping.items() if heading}
    fitting = [each for each in (likely, *FIELDS) if mapping.keys() <= FIELDS[each].keys()]
    kind = kind or next(iter(fitting), likely)
    proposal = Proposal(kind, {})
    places = {folded(heading): at for at, heading in enumerate(header.headings)}
    for name, heading in mapping.items():
        if name not in FIELDS[kind]:
            raise Invalid(f"{name!r} is not a field of {kind}. They are {', '.join(FIELDS[kind])}.")
        if folded(heading) not in places:
            proposal.doubts.append(f"The file has no column {heading!r}.")
        elif is_personal(heading):
            proposal.doubts.append(f"The column {heading!r} is about people, and is never read.")
        else:
            proposal.columns[name] = places[folded(heading)]
    return proposal


def _lacks(proposal: Proposal, header: Header) -> list[str]:
    fields = proposal.columns.keys()
    needs = [need for need, any_of in _NEEDED[proposal.kind].items() if not any_of & fields]
    if proposal.kind == "catalogue" and {"sku", "name"} <= fields:
        return []
    if needs and not header.cells:
        return ["The file has no row of headings."]
    if needs:
        found = ", ".join(map(repr, header.headings[:40]))
        return [f"No column was found for {' or for '.join(needs)}. The file has: {found}."]
    return []


def _other_locations(known: Format, columns: Mapping[str, int], header: Header) -> dict[str, int]:
    more: dict[str, int] = {}
    for name, pattern in known.by_location.items():
        if columns.get(name) in (found := positions(pattern, header.plain)):
            found.remove(columns[name])
            more |= {f"{name} {number}": at for number, at in enumerate(found, 2)}
    return more


def _unread(columns: Mapping[str, int], header: Header) -> list[str]:
    unread = [
        repr(heading)
        for at, heading in enumerate(header.headings)
        if header.plain[at] and at not in columns.values() and not is_personal(heading)
    ]
    return [f"These columns were not read: {', '.join(unread[:40])}."] if unread else []
