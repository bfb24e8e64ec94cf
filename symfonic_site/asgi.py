"""HTTP and websockets, as Daphne serves them."""

import os

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")

django_application = get_asgi_application()

# These modules can be imported only once the line above has set Django up.
from agents.pages.websocket import routing  # noqa: E402
from symfonic_site.body_limit import limit_body_size, patch_daphne  # noqa: E402
from symfonic_site.garbage import tune_garbage_collector  # noqa: E402
from symfonic_site.production import refuse_unsafe_start  # noqa: E402

refuse_unsafe_start()
patch_daphne()
tune_garbage_collector()

application = ProtocolTypeRouter(
    {"http": limit_body_size(django_application), "websocket": routing.application}
)
