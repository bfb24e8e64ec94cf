from django.urls import path

from agents.pages import chat
from agents.pages.usage import usage_page

urlpatterns = [
    path("", chat.chat, name="chat"),
    path("usage", usage_page, name="usage"),
    path("chats", chat.older_conversations, name="conversations"),
    path("chats/new", chat.send, name="start-conversation"),
    path("chats/files/<uuid:file_id>", chat.attached_file, name="attached-file"),
    path("chats/<uuid:conversation_id>", chat.chat, name="conversation"),
    path("chats/<uuid:conversation_id>/earlier", chat.earlier_turns, name="earlier-turns"),
    path("chats/<uuid:conversation_id>/send", chat.send, name="send-message"),
    path("chats/<uuid:conversation_id>/delete", chat.delete, name="delete-conversation"),
]
