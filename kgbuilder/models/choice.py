"""Which model serves which label. This imports no model's package, so `status` can use it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from kgbuilder.models.reader.card import SHIPPED
from kgbuilder.settings import Label, Settings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Chat: TypeAlias = "str | BaseChatModel"


@dataclass(frozen=True)
class Choice:
    settings: Settings
    # A caller's own model, for the labels that have no setting of their own.
    given: "BaseChatModel | None" = None

    def chat(self, label: Label) -> "Chat | None":
        """None if the label's model is local."""
        model = self._model(label)
        return None if isinstance(model, str) and model.partition(":")[0] == "local" else model

    def for_extraction(self) -> "dict[Label, Chat]":
        """Empty for the local extractor."""
        if (extract := self.chat("extract")) is None:
            return {}
        if self.settings.pipeline_mode == "single_pass":
            return {"extract": extract}
        return {"extract": extract, "classify": self.chat("classify") or extract}

    def for_answering(self, *labels: Label) -> "dict[Label, Chat]":
        """Those of the labels that have a chat model. Without one of its own, searching borrows the first one's."""
        models = {label: model for label in labels if (model := self.chat(label))}
        searching = self.chat("simple-query") or next(iter(models.values()), None)
        return models | ({"simple-query": searching} if searching else {})

    @property
    def reader_folder(self) -> Path:
        folder = str(self._model("extract")).partition(":")[2]
        return Path(folder).expanduser() if folder else SHIPPED

    def _model(self, label: Label) -> Chat:
        return getattr(self.settings, f"model_{label.replace('-', '_')}") or self.given or self.settings.model


def name_of(model: Chat) -> str:
    if isinstance(model, str):
        return model
    return f"{type(model).__name__}:{getattr(model, 'model_name', None) or getattr(model, 'model', '')}"
