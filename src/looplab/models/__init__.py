"""The only room that talks to a model: providers, keys, recordings, cost, embeddings, the local server."""

from looplab.models.embeddings import embed
from looplab.models.local import start_local_model
from looplab.models.model import Model
from looplab.models.settings import get_api_key, set_api_key

__all__ = ["Model", "embed", "get_api_key", "set_api_key", "start_local_model"]
