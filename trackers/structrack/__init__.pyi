from .multitracker import MultiTracker as MultiTracker
from .opencv import OpenCVTracker as OpenCVTracker
from .presets import names as names
from .regions import Clicks as Clicks
from .regions import RegionError as RegionError
from .result import Result as Result
from .server import serve as serve
from .tracker import Tracker as Tracker
from .tracker import create as create
from .video.tracking import track as track

__version__: str
