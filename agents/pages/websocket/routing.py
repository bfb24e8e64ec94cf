from channels.routing import URLRouter
from channels.security.websocket import WebsocketDenier
from django.urls import path, re_path

from agents.pages.websocket.chat import ChatConsumer
from agents.pages.websocket.inbox import InboxConsumer

application = URLRouter(
    [
        path("ws/chat/<uuid:conversation_id>", ChatConsumer.as_asgi()),
        path("ws/inbox/<uuid:tenant_id>", InboxConsumer.as_asgi()),
        re_path("", WebsocketDenier.as_asgi()),
    ]
)
