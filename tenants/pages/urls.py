from django.urls import path

from tenants.pages import account, invitations, keys, members, privacy, sign_in

urlpatterns = [
    path("sign-in", sign_in.SignIn.as_view(), name="sign-in"),
    path("sign-out", sign_in.sign_out, name="sign-out"),
    path("workspace", sign_in.switch_tenant, name="switch-tenant"),
    path("join/<str:invitation_token>", invitations.join, name="join"),
    path("password-reset", account.RequestReset.as_view(), name="password-reset"),
    path(
        "password-reset/<uidb64>/<token>",
        account.ConfirmReset.as_view(),
        name="password-reset-confirm",
    ),
    path("settings/members", members.members, name="members"),
    path("settings/members/<int:membership_id>/role", members.set_role, name="member-role"),
    path("settings/members/<int:membership_id>/remove", members.remove, name="member-remove"),
    path(
        "settings/invitations/<uuid:invitation_id>/revoke", members.revoke, name="invitation-revoke"
    ),
    path("settings/keys", keys.keys, name="keys"),
    path("settings/keys/<uuid:key_id>/revoke", keys.revoke, name="key-revoke"),
    path("settings/account", account.account, name="account"),
    path("privacy", privacy.privacy, name="privacy"),
    path("privacy/export", privacy.export, name="export-mine"),
    path("privacy/erase", privacy.erase, name="erase-mine"),
    path("privacy/workspace/export", privacy.export, {"whole": True}, name="export-workspace"),
    path("privacy/workspace/erase", privacy.erase, {"whole": True}, name="erase-workspace"),
    path("privacy/retention", privacy.retention, name="set-retention"),
]
