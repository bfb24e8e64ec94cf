"""Django's admin site, with each request scoped to the tenant that its operator selected."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast
from uuid import UUID

from django.contrib import messages
from django.contrib.admin import AdminSite
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import include, path, reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme, urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect

from tenants.admin.access import administered_tenants, select_tenant, selected_scope
from tenants.errors import NotFound
from tenants.scope import Scope, scoped
from tenants.text import UNSTORABLE
from tenants.users import User

STALE_FORM = "That form was opened for another tenant, so nothing was changed. You are now in {}."
USERS_PATH = f"{User._meta.app_label}/{User._meta.model_name}/"


class OperatorSite(AdminSite):
    site_title = site_header = "Symfonic admin"
    # What the home page shows. The app that knows both runs and memory supplies it.
    home: Callable[[HttpRequest], dict[str, Any]]

    def has_permission(self, request: HttpRequest) -> bool:
        user = request.user
        return isinstance(user, User) and (user.is_superuser or administered_tenants(user).exists())

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        @wraps(view)
        def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            if not self.has_permission(request):
                raise PermissionDenied("The admin is for a workspace's admins and owners.")
            if any(UNSTORABLE.search(v) for _, values in request.GET.lists() for v in values):
                raise BadRequest("The address holds a character that cannot be stored.")
            scope = selected_scope(request, request.user)
            vars(request)["operator"] = scope
            if self._needs_no_tenant(request):
                return cast(HttpResponse, view(request, *args, **kwargs))
            if scope is None:
                query = urlencode({"next": request.get_full_path()})
                return redirect(f"{reverse('admin:tenants')}?{query}")
            return self._call_in_scope(scope, request, lambda: view(request, *args, **kwargs))

        return csrf_protect(never_cache(wrapper))

    def _needs_no_tenant(self, request: HttpRequest) -> bool:
        """Row-level security shows these pages none of any tenant's rows."""
        page = request.path.removeprefix(reverse("admin:index"))
        return page == "tenants/" or page.startswith((USERS_PATH, "auth/group/", "jsi18n/"))

    def _call_in_scope(
        self, scope: Scope, request: HttpRequest, view: Callable[[], HttpResponse]
    ) -> HttpResponse:
        if request.method == "POST" and request.POST.get("tenant") != str(scope.tenant_id):
            messages.error(request, STALE_FORM.format(scope.tenant))
            return redirect("admin:index")
        try:
            with scoped(scope), timezone.override(scope.tenant.zone):
                response = view()
                # Django would render it later, when the scope has closed.
                return response.render() if isinstance(response, TemplateResponse) else response
        except NotFound as error:
            raise Http404(str(error)) from error
        except ValidationError as error:
            raise BadRequest("One of the chosen ids is not an id.") from error

    def get_urls(self) -> list[Any]:
        return [
            path("", self.admin_view(self.index), name="index"),
            path("tenants/", self.admin_view(self.tenants), name="tenants"),
            path("jsi18n/", self.admin_view(self.i18n_javascript), name="jsi18n"),
            *(
                path(f"{model._meta.app_label}/{model._meta.model_name}/", include(admin.urls))
                for model, admin in self._registry.items()
            ),
        ]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []  # admin/base_site.html has the menu, in the order of an operator's work.

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        scope = vars(request)["operator"]
        return super().each_context(request) | {
            "tenant": scope.tenant if scope else None,
            "users_page": f"admin:{User._meta.app_label}_{User._meta.model_name}_changelist",
            "may_switch": administered_tenants(cast(User, request.user))[:2].count() > 1,
        }

    def page(self, request: HttpRequest, name: str, context: dict[str, Any]) -> TemplateResponse:
        return TemplateResponse(request, f"admin/{name}.html", self.each_context(request) | context)

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        return self.page(request, "home", {"title": "Overview", **self.home(request)})

    def tenants(self, request: HttpRequest) -> HttpResponse:
        user = cast(User, request.user)
        if request.method != "POST":
            context = {"title": "Pick a tenant", "tenants": administered_tenants(user)}
            return self.page(request, "tenants", context)
        try:
            select_tenant(request, user=user, tenant_id=UUID(request.POST.get("tenant", "")))
        except (ValueError, NotFound) as error:
            raise Http404("There is no such tenant.") from error
        wanted = request.GET.get("next", "")
        ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
        return redirect(wanted if ours else "admin:index")


site = OperatorSite(name="admin")
