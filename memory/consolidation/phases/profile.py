"""Files the profile's facts under the fields of the domain's schema, and clears out trivia."""

from collections.abc import Mapping, Sequence

from django.db.models import Q

from memory.consolidation.model_calls import ask_each, batch_size
from memory.consolidation.phase import PROFILE_FIELD, Batches, Context, Skip, metadata_with
from memory.consolidation.proposals import Update
from memory.extraction.extractor import PROFILE
from memory.extraction.findings import mentions
from memory.models import Kind, Memory, Origin
from memory.text.statements import is_vital

MINOR_BELOW = 4  # In importance. No list of fields or words knows all that is vital.
Schema = Mapping[str, Sequence[str]]  # Each field, with words that show a fact to be about it.


def soul_corrections(context: Context, *, schema: Schema | None = None) -> Batches:
    """A minor extracted fact that fits no field loses its label, and is recalled like any other."""
    if not schema:
        raise Skip("The domain has no profile schema.")
    task = (
        "For each item that belongs in a field of the person's profile, answer with that field's "
        f"name. The fields are: {', '.join(schema)}."
    )
    labelled = Q(label__iexact=PROFILE) | Q(label__istartswith=f"{PROFILE}:")
    profile = context.active.filter(labelled, kind=Kind.FACT).exclude(origin=Origin.EDITED)
    for facts in context.unseen(profile, size=batch_size(context)):
        fields = {fact: _field_of(fact, schema) for fact in facts}
        answers = ask_each(context, task, [fact for fact in facts if not fields[fact]])
        updates = []
        for fact in facts:
            field = fields[fact] or next((a for a in answers.get(fact.pk, ()) if a in schema), "")
            is_ours = fact.origin != Origin.STATED
            if field:
                filed = {
                    "label": PROFILE if is_ours else fact.label,
                    "metadata": metadata_with(fact, PROFILE_FIELD, field),
                }
                updates.append(Update(fact, filed, reason="It fills a field of the profile."))
            elif is_ours and fact.importance < MINOR_BELOW and not is_vital(fact.content):
                reason = "It is minor, and the profile has no field for it."
                updates.append(Update(fact, {"label": ""}, reason=reason))
        yield updates


def _field_of(fact: Memory, schema: Schema) -> str:
    for text in (f"{fact.key} {fact.label[len(PROFILE) :]}", fact.content):
        for field, cues in schema.items():
            if any(mentions(text, cue) for cue in (field, *cues)):
                return field
    return ""
