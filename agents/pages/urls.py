from django.urls import path

from agents.pages import approvals, chat, inbox, playbooks
from agents.pages.model import model_page
from agents.pages.usage import usage_page

urlpatterns = [
    path("", chat.chat, name="chat"),
    path("usage", usage_page, name="usage"),
    path("model", model_page, name="model"),
    path("chats/runs/<uuid:run_id>/rate", chat.rate, name="rate-answer"),
    path("chats", chat.conversations, name="conversations"),
    path("chats/new", chat.send, name="start-conversation"),
    path("chats/files/<uuid:file_id>", chat.attached_file, name="attached-file"),
    path("chats/<uuid:conversation_id>", chat.chat, name="conversation"),
    path("chats/<uuid:conversation_id>/earlier", chat.earlier_turns, name="earlier-turns"),
    path("chats/<uuid:conversation_id>/send", chat.send, name="send-message"),
    path("chats/<uuid:conversation_id>/rename", chat.rename, name="rename-conversation"),
    path("chats/<uuid:conversation_id>/delete", chat.delete, name="delete-conversation"),
    path("playbooks", playbooks.playbooks, name="playbooks"),
    path("playbooks/performances/<uuid:performance_id>", playbooks.performance, name="performance"),
    path(
        "playbooks/performances/<uuid:performance_id>/stop", playbooks.stop, name="stop-performance"
    ),
    path("playbooks/<str:playbook_name>/schedule", playbooks.schedule, name="schedule-playbook"),
    path("inbox", inbox.inbox, name="inbox"),
    path("inbox/approvals/<uuid:approval_id>", inbox.decide, name="inbox-decide"),
    path("inbox/mark", inbox.mark, name="inbox-mark"),
    path("inbox/zone", inbox.choose_zone, name="inbox-zone"),
    path("inbox/reminders/<uuid:memory_id>", inbox.edit, name="edit-reminder"),
    path("inbox/reminders/<uuid:memory_id>/cancel", inbox.cancel, name="cancel-reminder"),
    path("v1/approvals/<str:approval_token>", approvals.approval_page, name="approval"),
]
