from django.urls import path

from agents.pages import views
from agents.spend.page import usage_page

urlpatterns = [
    path("", views.chat, name="chat"),
    path("usage", usage_page, name="usage"),
    path("chats", views.older_conversations, name="conversations"),
    path("chats/new", views.start, name="start-conversation"),
    path("chats/<uuid:conversation_id>", views.chat, name="conversation"),
    path("chats/<uuid:conversation_id>/delete", views.delete, name="delete-conversation"),
]
