"""The page that accepts an invitation. Only a POST does, since mail scanners open every link."""

from typing import Any

from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm, UsernameField
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from tenants.errors import Conflict, NotFound
from tenants.forms import TENANT_SESSION_KEY
from tenants.invitations import accept_invitation, find_invitation
from tenants.pages.access import require_safe_or_post
from tenants.users import EMAIL_FIELD, SIGNUP_FIELDS, USERNAME_FIELD, User


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = [name for name in SIGNUP_FIELDS if name != EMAIL_FIELD]  # The invitation has it.
        field_classes = {"username": UsernameField}


@sensitive_post_parameters()
@require_safe_or_post
@never_cache
def join(request: HttpRequest, invitation_token: str) -> HttpResponse:
    form = JoinForm(request.POST if request.method == "POST" else None)
    form.fields["password2"].label = "Password again"
    context: dict[str, Any] = {"form": form}
    try:
        context["invitation"] = find_invitation(invitation_token)
        if request.method == "POST" and isinstance(request.user, User):
            return _accept_and_sign_in(request, invitation_token, request.user)
        if form.is_bound and form.is_valid():
            return _accept_and_sign_in(request, invitation_token, form.save(commit=False))
    except NotFound as gone:
        return render(request, "access/join.html", {"problem": str(gone)}, status=404)
    except Conflict as refusal:
        context["problem"] = str(refusal)
    except IntegrityError:
        if USERNAME_FIELD in form.fields:
            form.add_error(USERNAME_FIELD, "Someone has just taken that username.")
        else:
            form.add_error("password2", "This email address has an account. Sign in with it.")
    return render(request, "access/join.html", context)


def _accept_and_sign_in(request: HttpRequest, token: str, user: User) -> HttpResponse:
    membership = accept_invitation(token=token, user=user)
    login(request, user)
    request.session[TENANT_SESSION_KEY] = str(membership.tenant_id)
    return redirect("/")
