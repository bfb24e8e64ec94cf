"""Django's admin site, with each request scoped to the tenant that its operator selected."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial, wraps
from typing import Any, cast
from uuid import UUID

from django.contrib.admin import AdminSite, ModelAdmin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.response import TemplateResponse
from django.urls import include, path, reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme, urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect

from tenants.admin.access import administered_tenants, select_tenant, selected_scope
from tenants.admin.domain_models import is_own_admin, with_tenant_rules
from tenants.errors import NotFound
from tenants.forms import (
    TENANT_SESSION_KEY,
    UNCLEAR_WORKSPACE,
    in_workspace,
    named_workspace,
    submit_once,
)
from tenants.scope import Scope, scoped
from tenants.text import UNSTORABLE
from tenants.users import User

USERS_PATH = f"{User._meta.app_label}/{User._meta.model_name}/"


class OperatorSite(AdminSite):
    site_title = site_header = "Symfonic admin"
    # What the home page shows. The app that knows both runs and memory supplies it.
    home: Callable[[HttpRequest], dict[str, Any]]

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        admin_class = admin_class or ModelAdmin
        if not is_own_admin(admin_class):
            admin_class, options = with_tenant_rules(admin_class, **options), {}
        super().register(model_or_iterable, admin_class, **options)

    def has_permission(self, request: HttpRequest) -> bool:
        user = request.user
        return isinstance(user, User) and (user.is_superuser or administered_tenants(user).exists())

    def admin_view(self, view: Any, cacheable: bool = False, *, atomic: bool = True) -> Any:
        """A view that is not `atomic` opens its own transactions."""

        @wraps(view)
        def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            if not self.has_permission(request):
                raise PermissionDenied("The admin is for a workspace's admins and owners.")
            if any(UNSTORABLE.search(v) for _, values in request.GET.lists() for v in values):
                raise BadRequest("The address holds a character that cannot be stored.")
            scope = selected_scope(request, request.user, named=named_workspace(request))
            vars(request)["operator"] = scope
            call = partial(view, request, *args, **kwargs)
            if self._needs_no_tenant(request):
                return cast(HttpResponse, call())
            if scope is None and request.method == "POST":
                return render(request, "409.html", {"cause": UNCLEAR_WORKSPACE}, status=409)
            if scope is None:
                query = urlencode({"next": request.get_full_path()})
                return redirect(f"{reverse('admin:tenants')}?{query}")
            if request.method == "POST":
                request.session[TENANT_SESSION_KEY] = str(scope.tenant_id)  # For the next page.
            return submit_once(request, scope, lambda: self._call_in_scope(scope, call, atomic))

        return csrf_protect(never_cache(wrapper))

    def _needs_no_tenant(self, request: HttpRequest) -> bool:
        """Row-level security shows these pages none of any tenant's rows."""
        page = request.path.removeprefix(reverse("admin:index"))
        return page == "tenants/" or page.startswith((USERS_PATH, "auth/group/", "jsi18n/"))

    def _call_in_scope(
        self, scope: Scope, view: Callable[[], HttpResponse], atomic: bool
    ) -> HttpResponse:
        try:
            with scoped(scope) if atomic else nullcontext(), timezone.override(scope.tenant.zone):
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
            path("autocomplete/", self.admin_view(self.autocomplete_view), name="autocomplete"),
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
            "domain_pages": lambda: [
                (
                    f"admin:{x.opts.app_label}_{x.opts.model_name}_changelist",
                    x.opts.verbose_name_plural,
                )
                for x in self._registry.values()
                if not is_own_admin(type(x)) and x.has_view_permission(request)
            ],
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
            chosen = UUID(request.POST.get("tenant", ""))
            tenant = select_tenant(request, user=user, tenant_id=chosen).tenant
        except (ValueError, NotFound) as error:
            raise Http404("There is no such tenant.") from error
        request.session[TENANT_SESSION_KEY] = str(chosen)
        wanted = request.GET.get("next", "")
        ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
        return redirect(in_workspace(wanted if ours else reverse("admin:index"), tenant))


site = OperatorSite(name="admin")


def default_site() -> OperatorSite:
    """Makes it `django.contrib.admin.site` too."""
    return site
