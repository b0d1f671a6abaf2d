__version__: str

from .errors import Cancelled as Cancelled
from .errors import FramefillError as FramefillError
from .evaluation.evaluate import evaluate as evaluate
from .evaluation.roundtrip import roundtrip as roundtrip
from .jobs.describe import describe as describe
from .jobs.input import read_frames as read_frames
from .jobs.preview import preview as preview
from .jobs.report import Observer as Observer
from .jobs.report import Report as Report
from .jobs.run import interpolate as interpolate
from .jobs.scenes import find_scenes as find_scenes
from .manifold.isomap import IsomapLQR as IsomapLQR
from .manifold.mksvd import MKSVD as MKSVD
from .manifold.mlbf import LBF as LBF
from .manifold.mlbf import MLBF as MLBF
from .manifold.reconstruction import LQR as LQR
from .manifold.reconstruction import LinearReconstruction as LinearReconstruction
from .packing.pack import pack as pack
from .packing.unpack import unpack as unpack
from .pipeline.arrays import interpolate_frames as interpolate_frames
from .pipeline.between import between as between
from .pixels.metrics import psnr as psnr
from .pixels.metrics import ssim as ssim
from .settings import Settings as Settings
