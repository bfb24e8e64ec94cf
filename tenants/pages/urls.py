from django.urls import path

from tenants.pages import views

urlpatterns = [
    path("sign-in", views.SignIn.as_view(), name="sign-in"),
    path("sign-out", views.sign_out, name="sign-out"),
    path("workspace", views.switch_tenant, name="switch-tenant"),
]
