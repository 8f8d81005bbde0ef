from django.contrib import admin


class Site(admin.AdminSite):
    """Apart from Django's default site, so that no library adds a model that knows nothing of tenants."""

    site_header = site_title = "Summit Notify"


site = Site()
