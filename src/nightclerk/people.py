"""A user's facts and preferences, for a node or a model. The user is always the one that the run is for."""

from nightclerk.engine.remembering import note_use, preferences, recall_facts, remember_fact
from nightclerk.memory.personal import Fact
from nightclerk.memory.preferences import Preference

__all__ = ["Fact", "Preference", "note_use", "preferences", "recall_facts", "remember_fact"]
