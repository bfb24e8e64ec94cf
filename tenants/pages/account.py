"""The account page, for a user's own email address and password, and password reset."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordResetForm, SetPasswordForm
from django.contrib.auth.views import PasswordResetConfirmView, PasswordResetView
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from tenants.errors import Conflict
from tenants.members import change_email, change_password
from tenants.pages.access import MemberRequest, member_required, require_safe_or_post
from tenants.rate_limits import Rate
from tenants.throttling import client_address
from tenants.users import EMAIL_FIELD, USERNAME_FIELD, User


class NewPasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    by_reset = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password2"].label = "New password again"

    def save(self, commit: bool = True) -> Any:
        password = self.cleaned_data["new_password1"]
        change_password(user=self.user, password=password, by_reset=self.by_reset)
        return self.user


class _CurrentPasswordForm(forms.Form):
    """Asks for the present password, so that a browser left open cannot take the account."""

    user: Any
    current = forms.CharField(
        label="Current password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def clean_current(self) -> None:
        attempts = Rate("sign_in", "wrong passwords", self.user.pk)
        attempts.spend()
        if not self.user.check_password(self.cleaned_data["current"]):
            raise forms.ValidationError("That is not your current password.")
        attempts.clear()


class ChangePasswordForm(_CurrentPasswordForm, NewPasswordForm):
    by_reset = False
    field_order = ["current"]


class EmailForm(_CurrentPasswordForm):
    email = forms.EmailField(
        label="Email address", max_length=254, required=EMAIL_FIELD == USERNAME_FIELD
    )
    field_order = ["email"]

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user, self.initial = user, {"email": getattr(user, EMAIL_FIELD)}

    def save(self) -> None:
        change_email(user=self.user, email=self.cleaned_data["email"])


@sensitive_post_parameters()
@require_safe_or_post
@never_cache
@member_required
def account(request: MemberRequest) -> HttpResponse:
    changing = request.POST.get("change", "")
    page_forms: dict[str, ChangePasswordForm | EmailForm] = {
        name: form_class(
            request.user, request.POST if name == changing else None, auto_id=f"{name}-%s"
        )
        for name, form_class in (("password", ChangePasswordForm), ("email", EmailForm))
    }
    if changing in page_forms and page_forms[changing].is_valid():
        try:
            page_forms[changing].save()
        except Conflict as taken:
            page_forms[changing].add_error("email", str(taken))
        else:
            if changing == "password":
                update_session_auth_hash(request, request.user)
            messages.success(request, f"Your {changing} is changed.")
            return redirect("account")
    context = {"forms": page_forms, "has_email": bool(settings.EMAIL_URL)}
    return render(request, "access/account.html", context)


class RequestReset(PasswordResetView):
    template_name = "access/reset.html"
    email_template_name = "access/reset.txt"
    subject_template_name = "access/reset_subject.txt"
    success_url = reverse_lazy("sign-in")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not settings.EMAIL_URL:
            return render(request, "access/reset_unavailable.html")
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: PasswordResetForm) -> HttpResponse:
        # Counted whether or not an account has the address, so the limit reveals no account.
        Rate("reset_address", "requests for a reset", client_address(self.request)).spend()
        Rate("reset", "requests for a reset", form.cleaned_data["email"].casefold()).spend()
        notice = "If an account has that address, a link is on its way. It works for an hour."
        messages.success(self.request, notice)
        return super().form_valid(form)


class ConfirmReset(PasswordResetConfirmView):
    template_name = "access/reset_confirm.html"
    form_class = NewPasswordForm
    success_url = reverse_lazy("sign-in")

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, "Your password is changed. Sign in with it.")
        return super().form_valid(form)
