"""Running fitted blocks on ONNX Runtime."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import onnxruntime as ort
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from flimcore import Array
from flimcore.blocks import Block
from flimcore.layers import in_planes
from flimcore.normalization import Normalization
from flimcore.spreading import free_cores

# The channels that ONNX Runtime works on at once, with AVX-512.
_LANES = 16
# Every encoder keeps threads of its own, so they are few.
_MOST_THREADS = 4

ort.disable_telemetry_events()
# A study holds many encoders at once. With an arena each, memory would grow with their number.
ort.create_and_register_allocator(
    ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT),
    ort.OrtArenaCfg({}),
)


def to_onnx(blocks: Sequence[Block]) -> ModelProto:
    """Return a graph from ``image`` to ``layer1``, ``layer2``, …, all as NCHW."""
    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []

    def add(operator: str, source: str, *arrays: Array, name: str = "", **options: Any) -> str:
        name = name or f"{operator}{len(nodes)}"
        inputs = [numpy_helper.from_array(a, f"{name}_{i}") for i, a in enumerate(arrays)]
        constants.extend(inputs)
        names = [source, *(each.name for each in inputs)]
        nodes.append(helper.make_node(operator, names, [name], **options))
        return name

    tensor, outputs = "image", []
    for number, block in enumerate(blocks, 1):
        shape, reach = block.shape, block.shape.reach
        if shape.shrink > 1:
            square, overhang = [shape.shrink] * 2, [0, 0, shape.shrink - 1, shape.shrink - 1]
            tensor = add("AveragePool", tensor, kernel_shape=square, strides=square, pads=overhang)
        # The mean is taken off before padding; the scale commutes with it and joins the kernels.
        # As a batch normalization, it keeps ONNX Runtime's blocked layout, which a sum would not.
        mean, one = block.normalization.mean, np.ones_like(block.normalization.mean)
        tensor = add("BatchNormalization", tensor, one, 0 * one, mean, one, epsilon=0.0)
        weights = (block.kernels / block.normalization.scale).transpose(0, 3, 1, 2)
        if shape.padding == "edge":
            tensor = add("Pad", tensor, np.array([0, 0, reach, reach] * 2), mode="edge")
            reach = 0
        tensor = add("Conv", tensor, weights, dilations=[shape.dilation] * 2, pads=[reach] * 4)
        before, after = (shape.pool_size - 1) // 2, shape.pool_size // 2
        if shape.pool_size == shape.pool_stride == 1:
            tensor = add("Relu", tensor, name=f"layer{number}")
        else:
            tensor = add(
                {"max": "MaxPool", "average": "AveragePool"}[shape.pooling],
                add("Relu", tensor),
                name=f"layer{number}",
                kernel_shape=[shape.pool_size] * 2,
                strides=[shape.pool_stride] * 2,
                pads=[before, before, after, after],
            )
        size: list[int | str] = [1, len(block.kernels), f"height{number}", f"width{number}"]
        outputs.append(helper.make_tensor_value_info(tensor, TensorProto.FLOAT, size))
    size = [1, blocks[0].kernels.shape[3], "height", "width"]
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, size)
    graph = helper.make_graph(nodes, "flim", [image], outputs, constants)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


class BlockRunner:
    """Runs blocks on the caller's `free_cores`."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._session = cache(partial(_session, to_onnx(_filled(blocks)).SerializeToString()))
        self._channels = [len(block.kernels) for block in blocks]

    def __call__(self, image: Array) -> list[Array]:
        """Return each block's output, `in_planes`."""
        planes = in_planes(image).transpose(2, 0, 1)[None]
        outputs = self._session(min(free_cores(), _MOST_THREADS)).run(None, {"image": planes})
        return [
            output[0, :channels].transpose(1, 2, 0)
            for output, channels in zip(outputs, self._channels, strict=True)
        ]


def _session(graph: bytes, threads: int) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return ort.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _filled(blocks: Sequence[Block]) -> list[Block]:
    """Fill up each block with empty kernels, to the multiples that the fast operators need."""
    filled, added = [], 0
    for block in blocks:
        statistics = Normalization(
            np.pad(block.normalization.mean, (0, added)),
            np.pad(block.normalization.scale, (0, added), constant_values=1),
        )
        more = -len(block.kernels) % _LANES if len(block.kernels) > _LANES else 0
        kernels = np.pad(block.kernels, [(0, more), (0, 0), (0, 0), (0, added)])
        filled.append(replace(block, normalization=statistics, kernels=kernels))
        added = more
    return filled
