from django.apps import AppConfig


class ConversationsConfig(AppConfig):
    name = "conversations"
    verbose_name = "Summit Notify"

    def ready(self) -> None:
        from conversations.signin import former_addresses, trail  # noqa: F401 - they connect their receivers
