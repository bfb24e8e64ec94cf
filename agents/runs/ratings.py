"""A person's rating of an answer."""

from uuid import UUID

from django.utils import timezone

from agents.models import WORKING, Rating
from agents.runs.conversations import find_run
from memory.text.hygiene import scrub_text
from tenants.audit import audit
from tenants.errors import Conflict, Invalid
from tenants.scope import Scope, scoped
from tenants.text import clean_text

COMMENT_LIMIT = 2000


def rate_run(scope: Scope, *, run_id: UUID, rating: str, comment: str = "") -> Rating:
    """It replaces the run's earlier rating, comment included."""
    with scoped(scope):
        run = find_run(scope, run_id, lock=True)
        if rating not in Rating.Value.values:
            raise Invalid("A rating is up or down.")
        if run.status in WORKING:
            raise Conflict("This answer is still on its way.", code="run_active")
        comment = comment.strip() and clean_text(comment, name="comment", limit=COMMENT_LIMIT)
        fields = {"value": rating, "comment": scrub_text(comment), "rated_at": timezone.now()}
        saved, _ = Rating.objects.update_or_create(fields, tenant_id=run.tenant_id, run=run)
        audit(scope, "run.rated", run.pk, rating=rating)
    return saved
