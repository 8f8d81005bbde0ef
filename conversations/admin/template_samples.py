from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.core.files import File
from django.http import HttpRequest

from conversations.models import WhatsAppAccount
from conversations.services.common.refusals import Refusal
from conversations.services.templates import samples


class Sample:
    """The template editor's sample file: just uploaded, or kept from a submission that was refused."""

    def __init__(self, request: HttpRequest) -> None:
        self._upload = request.FILES.get("file")
        self.kept = samples.find(request.POST.get("kept_file", ""))

    @property
    def token(self) -> str:
        return samples.token_for(self.kept) if self.kept else ""

    @contextmanager
    def using(self) -> Iterator[File | None]:
        """The kept file is discarded unless the block raises."""
        if self.kept and not self._upload:
            with samples.read(self.kept) as file:
                yield file
        else:
            yield self._upload
        self._discard()

    def keep_upload(self, account: WhatsAppAccount) -> None:
        """If it cannot be kept, the page shows no file, and the next submission asks for one."""
        if self._upload:
            self._discard()
            with suppress(Refusal):
                self.kept = samples.keep(account, self._upload)

    def _discard(self) -> None:
        if self.kept:
            samples.discard(self.kept)
            self.kept = None
