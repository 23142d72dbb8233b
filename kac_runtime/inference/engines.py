"""The libraries that run an exported network, behind one interface."""

import ctypes
import os
import platform
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import cache, cached_property, partial
from threading import Lock
from typing import Any
from weakref import WeakSet

import numpy as np

from kac_runtime.errors import InputError

from .cpu_count import get_default_thread_count
from .model_cache import (
    CompiledModel,
    get_cache_path,
    read_cached_model,
    write_cached_model,
)
from .model_selection import HeadSelector
from .model_settings import METADATA_KEY
from .telemetry import import_onnxruntime, import_openvino

ENGINE_NAMES = ('openvino', 'onnxruntime')

# An ONNX file stores each operator's name as a string after its length.
_INT8_OPERATOR = b'\x10DequantizeLinear'
# OpenVINO reconfigures every layer when the input size changes, and scale
# selection alternates between large and small inputs. Small inputs therefore
# get a second compiled model, once there are enough to repay loading it.
_MAX_SMALL_INPUT_SIZE = 256 * 256 * 3
_MAX_SHARED_RUN_COUNT = 3


class UnreadableModelError(Exception):
    """An engine cannot parse a model."""


class Engine:
    """A loaded network. It is thread-safe, picklable and fork-safe.

    Attributes:
        metadata: The text under the model's metadata key, if it has any.
    """

    def __init__(self, load_backend: Callable[[], _Backend]) -> None:
        self._load_backend = load_backend
        backend = load_backend()
        self._backend: _Backend | None = backend
        self.metadata = backend.metadata
        # One run already uses every thread, and a second needs its own memory.
        self._lock = Lock()
        _ENGINES.add(self)

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        """Return the first output for a batch.

        A detector maps N x H x W x 3 uint8 RGB images to N x C x H' x W'
        float32 maps.
        """
        with self._lock:
            if self._backend is None:
                self._backend = self._load_backend()
            return self._backend.run_batch(batch)

    def __reduce__(self) -> tuple:
        return Engine, (self._load_backend,)

    def _reset_after_fork(self) -> None:
        # The backend's threads do not exist in the child, so running or
        # destroying it would hang. The extra reference outlives finalization.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._backend))
        self._backend, self._lock = None, Lock()


def _reset_engines_after_fork() -> None:
    for engine in _ENGINES:
        engine._reset_after_fork()


_ENGINES: WeakSet[Engine] = WeakSet()
if sys.platform != 'win32':
    os.register_at_fork(after_in_child=_reset_engines_after_fork)


def load_engine(
    model: bytes,
    name: str | None,
    device: str,
    threads: int | None,
    metadata_key: str = METADATA_KEY,
    selector: HeadSelector | None = None,
) -> Engine:
    """Load a model; ``name=None`` selects the device's default engine.

    Engines get bytes, not a path, so that a model cannot name other files.
    With ``selector``, the output has only the channels of that head.
    """
    if not re.fullmatch(r'cpu|cuda(:\d+)?', device):
        raise InputError(f'device must be cpu, cuda or cuda:N, not {device!r}')
    if name not in (None, *ENGINE_NAMES):
        raise InputError(
            f'engine must be {" or ".join(ENGINE_NAMES)}, not {name!r}'
        )
    if threads is not None and threads < 1:
        raise InputError(f'threads must be at least 1, not {threads}')
    if (name or _select_default_engine(device)) == 'onnxruntime':
        return Engine(
            partial(
                _OnnxRuntime, model, device, threads, metadata_key, selector
            )
        )
    if device != 'cpu':
        raise InputError(f'{device} needs the onnxruntime engine')
    return Engine(partial(_OpenVINO, model, threads, metadata_key, selector))


def _select_default_engine(device: str) -> str:
    # OpenVINO's ARM kernels are reported to give wrong int8 results.
    is_arm = platform.machine().lower().startswith(('arm', 'aarch'))
    return 'onnxruntime' if is_arm or device != 'cpu' else 'openvino'


@cache
def _get_openvino_core(process_id: int) -> Any:
    """Return the one core of a process; a forked child needs its own.

    Each core replaces the alternate signal stack. If several are freed out of
    order, a freed stack stays installed, and the next signal crashes.
    """
    return import_openvino().Core()


class _OpenVINO:
    def __init__(
        self,
        model: bytes,
        threads: int | None,
        metadata_key: str,
        selector: HeadSelector | None,
    ) -> None:
        openvino = import_openvino()
        core = _get_openvino_core(os.getpid())
        thread_count = threads or get_default_thread_count()
        options = {
            'INFERENCE_NUM_THREADS': thread_count or 0,
            # The default is bf16 on some CPUs, which changes the polygons.
            'INFERENCE_PRECISION_HINT': 'f32',
            # Pinned threads would stall on a core that is decoding a file.
            'ENABLE_CPU_PINNING': False,
            # Kernels for about ten image sizes. The default takes 0.5 GB more.
            'CPU_RUNTIME_CACHE_CAPACITY': '1000',
        }
        cpu = [
            core.get_property('CPU', name)
            for name in ('FULL_DEVICE_NAME', 'OPTIMIZATION_CAPABILITIES')
        ]
        cache_path = get_cache_path(
            model, (openvino.__version__, cpu, options, metadata_key, selector)
        )
        self._import_model = lambda network: core.import_model(
            network, 'CPU', options
        )
        compiled = None
        if cached := read_cached_model(cache_path):
            # OpenVINO rejects a model compiled for another instruction set.
            with suppress(RuntimeError):
                compiled = self._import_model(cached.network)
        if cached is None or compiled is None:
            network, metadata = _read_with_openvino(core, model, metadata_key)
            if selector:
                channels = selector.select_channels(metadata or None)
                _select_output_channels(network, channels)
            compiled = core.compile_model(network, 'CPU', options)
            exported = compiled.export_model().getvalue()
            cached = CompiledModel(exported, metadata.encode())
            write_cached_model(cache_path, cached)
        self.metadata = cached.metadata.decode() or None
        self.request = compiled.create_infer_request()
        self._serialized_model = cached.network
        self._small_input_count = 0

    @cached_property
    def _small_input_request(self) -> Any:
        compiled = self._import_model(self._serialized_model)
        return compiled.create_infer_request()

    def run_batch(self, batch: np.ndarray) -> np.ndarray:
        request = self.request
        if batch.size <= _MAX_SMALL_INPUT_SIZE:
            self._small_input_count += 1
            if self._small_input_count > _MAX_SHARED_RUN_COUNT:
                request = self._small_input_request
        return request.infer([batch])[0]


def _read_with_openvino(
    core: Any, model: bytes, metadata_key: str
) -> tuple[Any, str]:
    """Return a model's graph and its metadata text, which may be empty."""
    try:
        network = core.read_model(model)
    except RuntimeError as error:
        raise UnreadableModelError from error
    key = ['framework', metadata_key]
    has_key = network.has_rt_info(key)
    return network, network.get_rt_info(key).astype(str) if has_key else ''


def _select_output_channels(network: Any, channels: slice) -> None:
    """Reduce an OpenVINO graph's output to one head's channels, in place."""
    result_input = network.get_results()[0].input(0)
    maps = result_input.get_source_output()
    activation = maps.get_node()
    source = activation.input_value(0).get_node()
    if source.get_type_name() == 'Concat':
        # `kac export` concatenates the heads' logits. Disconnecting the other
        # head saves a tenth of the default model's time.
        logits = source.input_value(channels.start // 2)
        activation.input(0).replace_source_output(logits)
    elif maps.get_partial_shape()[1] != 2:
        selection = import_openvino().opset13.slice(
            maps, [channels.start], [channels.stop], [1], [1]
        )
        result_input.replace_source_output(selection.output(0))
    network.validate_nodes_and_infer_types()


class _OnnxRuntime:
    def __init__(
        self,
        model: bytes,
        device: str,
        threads: int | None,
        metadata_key: str,
        selector: HeadSelector | None,
    ) -> None:
        try:
            onnxruntime = import_onnxruntime()
        except ImportError as error:
            package = 'onnxruntime' if device == 'cpu' else 'onnxruntime-gpu'
            raise InputError(
                f'the onnxruntime engine needs: pip install {package}'
            ) from error
        provider = 'CPUExecutionProvider'
        provider_options = {}
        if device != 'cpu':
            provider = 'CUDAExecutionProvider'
            provider_options = {
                'device_id': device.partition(':')[2] or '0',
                # The default times every algorithm for each new image size.
                'cudnn_conv_algo_search': 'HEURISTIC',
            }
        unavailable_error = InputError(
            f'{device} is not available. It needs an NVIDIA GPU, and '
            'onnxruntime-gpu installed in place of onnxruntime.'
        )
        if provider not in onnxruntime.get_available_providers():
            raise unavailable_error
        if device != 'cpu':
            _prepare_cuda(onnxruntime, model)
        options = onnxruntime.SessionOptions()
        thread_count = threads or get_default_thread_count()
        options.intra_op_num_threads = thread_count or 0
        try:
            # The fallback would print to stdout and continue on the CPU.
            self.session = onnxruntime.InferenceSession(
                model,
                options,
                [provider],
                [provider_options],
                enable_fallback=False,
            )
        except RuntimeError as error:
            raise InputError(f'{device} failed to start: {error}') from error
        except Exception as error:  # Parse errors share no narrower base.
            raise UnreadableModelError from error
        # If a CUDA library is missing, the session warns and uses the CPU.
        if provider not in self.session.get_providers():
            raise unavailable_error
        properties = self.session.get_modelmeta().custom_metadata_map
        self.metadata: str | None = properties.get(metadata_key)
        self._channels = (
            selector.select_channels(self.metadata)
            if selector
            else slice(None)
        )

    def run_batch(self, batch: np.ndarray) -> np.ndarray:
        name = self.session.get_inputs()[0].name
        return self.session.run(None, {name: batch})[0][:, self._channels]


def _prepare_cuda(onnxruntime: Any, model: bytes) -> None:
    """Reject an int8 model, and load CUDA and cuDNN from their wheels."""
    if _INT8_OPERATOR in model:
        raise InputError(
            'the CUDA provider does not accelerate int8 models such as the '
            'included ones. Use the CPU, or run `kac export` without --int8.'
        )
    with redirect_stdout(sys.stderr):
        onnxruntime.preload_dlls()


type _Backend = _OpenVINO | _OnnxRuntime
