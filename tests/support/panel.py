from django.test import Client


class PanelClient(Client):
    """A signed-in browser. A path is taken as one within the company's panel, unless it names a company."""

    def __init__(self, tenant, user, **options):
        super().__init__(**options)
        self.home = f"/company/{tenant.slug}"
        self.force_login(user)

    def generic(self, method, path, *args, **kwargs):
        whole = path if path.startswith(("/company/", "/live/")) else self.home + path
        return super().generic(method, whole, *args, **kwargs)
