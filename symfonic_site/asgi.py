"""HTTP and websockets, as Daphne serves them."""

import os
from importlib import import_module

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")

django_application = get_asgi_application()

# These modules can be imported only once the line above has set Django up.
import_module("symfonic_site.production").refuse_unsafe_start()
import_module("symfonic_site.body_limit").patch_daphne()

application = ProtocolTypeRouter(
    {
        "http": import_module("symfonic_site.body_limit").limit_body_size(django_application),
        "websocket": import_module("agents.pages.websocket.routing").application,
    }
)
