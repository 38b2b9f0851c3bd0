"""An e-mail: who wrote to whom, and its text."""

import email.policy
from codecs import BOM_UTF8
from email.message import EmailMessage
from typing import Any

from kgbuilder.errors import DocumentError
from kgbuilder.reading.kinds.html import html_text


def read_mail(data: bytes) -> tuple[str, dict[str, Any]]:
    """Its text and its metadata. Attachments that are text are read; the others are named in the metadata."""
    try:
        message = email.message_from_bytes(data.removeprefix(BOM_UTF8), EmailMessage, policy=email.policy.default)
        headers = {name: str(message[name]) for name in ("From", "To", "Cc", "Subject") if message[name]}
        if not headers:
            raise DocumentError("It has no e-mail headers. Save the message as .eml from your mail program.")
        texts = ["\n\n".join(f"{name}: {value}" for name, value in headers.items()), *_texts(message)]
        sent = message["Date"] and message["Date"].datetime
        attachments = [name for part in message.walk() if (name := part.get_filename())]
    except (LookupError, ValueError, AttributeError, TypeError, RecursionError) as error:
        raise DocumentError(f"It is no e-mail that can be read ({error}). Save it again as .eml.") from None
    more = {"date": sent and sent.date().isoformat(), "attachments": attachments}
    metadata = {name.lower(): value for name, value in (headers | more).items() if value}
    return "\n\n".join(filter(None, texts)).replace("\r\n", "\n"), metadata


def _texts(message: Any) -> list[str]:
    texts = []
    for part in (message.get_body(("plain", "html")), *message.iter_attachments()):
        if part is not None and part.get_content_type() in {"text/plain", "text/html"}:
            if not part.get_content_charset():  # The standard says ASCII, which this includes.
                part.set_param("charset", "utf-8")
            content = part.get_content()
            texts.append(html_text(content) if part.get_content_subtype() == "html" else content.strip())
        elif part is not None and part.get_content_type() == "message/rfc822":
            texts += _texts(part.get_content())
    return texts
