from django.apps import AppConfig


class ConversationsConfig(AppConfig):
    name = "conversations"
    verbose_name = "Summit Notify"

    def ready(self) -> None:
        # They connect their receivers.
        from conversations.signin import former_addresses, sessions, trail  # noqa: F401
