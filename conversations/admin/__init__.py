from django.contrib import admin

from conversations.admin import accounts, api_keys, templates  # noqa: F401 - they register themselves

admin.site.site_header = admin.site.site_title = "Summit Notify"
