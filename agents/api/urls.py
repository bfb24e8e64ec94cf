from django.urls import path

from agents.api import chats, consolidation, inbox, prompt_blocks, turns, usage
from tenants.api import audit

urlpatterns = [
    path("chat", turns.Chat.as_view()),
    path("stream", turns.Stream.as_view()),
    path("stream/typed", turns.TypedStream.as_view()),
    path("resume/<str:token>", turns.Resume.as_view()),
    path("runs/<uuid:run_id>", turns.RunDetail.as_view()),
    path("runs/<uuid:run_id>/events", turns.RunEvents.as_view()),
    path("runs/<uuid:run_id>/cancel", turns.Cancel.as_view()),
    path("chats", chats.Chats.as_view()),
    path("chats/<uuid:conversation_id>", chats.ChatDetail.as_view()),
    path("memory/consolidate", consolidation.Consolidate.as_view()),
    path("memory/prune", consolidation.Prune.as_view()),
    path("memory/reports", consolidation.Reports.as_view()),
    path("memory/reports/<uuid:report_id>", consolidation.ReportDetail.as_view()),
    path("memory/reports/<uuid:report_id>/changes", consolidation.Changes.as_view()),
    path("memory/reports/<uuid:report_id>/undo", consolidation.Undo.as_view()),
    path("admin/prompt-blocks", prompt_blocks.Blocks.as_view()),
    path("admin/prompt-blocks/<slug:block_name>", prompt_blocks.Block.as_view()),
    path("admin/audit", audit.Entries.as_view()),
    path("admin/audit/export", audit.Export.as_view()),
    path("admin/tenants/<slug:slug>/budget", usage.Limits.as_view()),
    path("admin/tenants/<slug:slug>/usage", usage.Usage.as_view()),
    path("metrics/summary", usage.Summary.as_view()),
    path("metrics/conversations", usage.Conversations.as_view()),
    path("metrics/conversations/<uuid:conversation_id>", usage.ConversationDetail.as_view()),
    path("inbox", inbox.Inbox.as_view()),
    path("inbox/read", inbox.Read.as_view()),
]
