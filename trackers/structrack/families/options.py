"""The options that families share. Like each family's own, they load without numba."""

from pydantic import BaseModel, ConfigDict, Field


class Options(BaseModel):
    """What every tracker takes."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = Field(0, ge=0, description="seed of every random choice")
    threads: int = Field(1, ge=1, le=256, description="threads for the targets and networks")

    @property
    def rotates(self) -> bool:
        """Whether the rotated box is the answer even when the first region was a rectangle."""
        return False


class NetworkOptions(Options):
    """What trackers that run onnxruntime take."""

    provider: str = Field("cpu", description="onnxruntime's execution provider")
