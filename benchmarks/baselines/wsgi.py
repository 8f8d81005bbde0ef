import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

django.setup()
settings.MIDDLEWARE = []  # Like the product's own path for webhooks
application = WSGIHandler()
