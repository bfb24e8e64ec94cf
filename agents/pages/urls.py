from django.urls import path

from agents.pages import views
from agents.spend.page import usage_page

urlpatterns = [
    path("", views.chat, name="chat"),
    path("usage", usage_page, name="usage"),
    path("chats", views.older_conversations, name="conversations"),
    path("chats/new", views.send, name="start-conversation"),
    path("chats/files/<uuid:file_id>", views.attached_file, name="attached-file"),
    path("chats/<uuid:conversation_id>", views.chat, name="conversation"),
    path("chats/<uuid:conversation_id>/earlier", views.earlier_turns, name="earlier-turns"),
    path("chats/<uuid:conversation_id>/send", views.send, name="send-message"),
    path("chats/<uuid:conversation_id>/delete", views.delete, name="delete-conversation"),
]
