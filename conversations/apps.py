from django.apps import AppConfig


class ConversationsConfig(AppConfig):
    name = "conversations"
    verbose_name = "Summit Notify"

    def ready(self) -> None:
        from conversations.signin import trail  # noqa: F401 - it connects its receivers
