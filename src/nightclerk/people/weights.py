"""How a preference moves with what a user does."""

from pydantic import BaseModel, ConfigDict, Field

# From 1, three skips reach 0.42. One use then gives 0.57 and three give 0.76.
_STEP = 0.25
_DROPPED_BELOW, _RESTORED_FROM = 0.5, 0.7
_OCCASIONS_KEPT = 20


class Preference(BaseModel):
    """A weight from 0 to 1. It stops being `wanted` below 0.5, and is wanted again only from 0.7."""

    model_config = ConfigDict(frozen=True)

    weight: float = 1
    wanted: bool = True
    occasions: tuple[str, ...] = Field(default=(), exclude=True)

    def _moved(self, used: bool, occasion: str) -> "Preference":
        if occasion in self.occasions:
            return self
        return self._at(self.weight + _STEP * (used - self.weight), (*self.occasions, occasion)[-_OCCASIONS_KEPT:])

    def _faded(self, halvings: float) -> "Preference":
        """What a user did long ago counts for less, so the weight drifts back to 1."""
        return self._at(1 - (1 - self.weight) * 0.5 ** max(halvings, 0), self.occasions)

    def _at(self, weight: float, occasions: tuple[str, ...]) -> "Preference":
        wanted = weight >= (_DROPPED_BELOW if self.wanted else _RESTORED_FROM)
        return Preference(weight=round(weight, 4), wanted=wanted, occasions=occasions)
