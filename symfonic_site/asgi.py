"""HTTP and websockets, as Daphne serves them."""

import os
from importlib import import_module

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")

application = ProtocolTypeRouter(
    {
        "http": get_asgi_application(),
        # Its models can be imported only once the line above has set Django up.
        "websocket": import_module("agents.pages.sockets").application,
    }
)
