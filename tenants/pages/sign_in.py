"""Signing in and out, and choosing among one's tenants."""

from typing import Any

from django.contrib.auth import logout
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from tenants.forms import TENANT_SESSION_KEY, in_workspace
from tenants.members import recheck_sockets
from tenants.pages.access import MemberRequest, member_required


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That %(username)s and password do not match. Capital letters matter.",
    }


class SignIn(LoginView):
    template_name = "sign_in.html"
    form_class = SignInForm
    redirect_authenticated_user = True

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "HX-Request" in request.headers:
            # The session ended under an open page, which would paste this one into itself.
            return HttpResponseClientRefresh()
        return super().get(request, *args, **kwargs)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    user_id = request.user.pk
    logout(request)
    if user_id is not None:
        recheck_sockets(user_id)
    return redirect("sign-in")


@require_POST
@member_required
def switch_tenant(request: MemberRequest) -> HttpResponse:
    """The form names the other workspace, so `member_required` has chosen it already."""
    tenant = request.tenant_scope.tenant
    request.session[TENANT_SESSION_KEY] = str(tenant.pk)
    return redirect(in_workspace("/", tenant))
