import json

import numpy as np
import onnx
import pytest
import torch
from helpers import CONFIGS
from mmengine import Config
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS
from PIL import Image

from kac_mmocr.deploy import export
from kac_mmocr.deploy.levels import read_level_settings
from kac_runtime import Detector, InputError, ResizeRule
from kac_runtime.inference.engines import ENGINE_NAMES, load_engine

IMAGE = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)


def build_config():
    """Return a two-level MobileNetV4 config whose ``level`` is 'line'."""
    cfg = Config.fromfile(CONFIGS / 'kac_r18_totaltext.py')
    cfg.model.backbone = dict(
        type='KACTimmBackbone', model_name='mobilenetv4_conv_small_050'
    )
    cfg.model.neck = dict(
        type='KACFPN',
        in_channels=[16, 32, 48, 480],
        out_stride=4,
        upsample='nearest',
        norm_cfg=dict(type='BN'),
    )
    cfg.model.det_head = dict(type='KACMultiLevelHead', level='line')
    for level, min_area in dict(word=20, line=70).items():
        cfg.model.det_head[level] = dict(
            type='KACHead',
            in_channels=32,
            postprocessor=dict(type='KACPostprocessor', min_area=min_area),
        )
    cfg.test_dataloader.dataset.pipeline[1].update(
        min_short_side=64, max_long_side=256
    )
    cfg.level_resize = dict(line=dict(min_short_side=128))
    return cfg


@pytest.fixture(scope='module')
def detector():
    init_default_scope('mmocr')
    torch.manual_seed(0)
    detector = MODELS.build(build_config().model)
    # Running statistics of real activations keep the maps from being flat.
    with torch.no_grad():
        for _ in range(30):
            detector(torch.randn(2, 3, 64, 96))
    return detector.eval()


@pytest.fixture(scope='module')
def export_file(detector, tmp_path_factory):
    directory = tmp_path_factory.mktemp('multilevel')
    checkpoint, images = directory / 'model.pth', [directory / 'image.png']
    torch.save(detector.state_dict(), checkpoint)
    Image.fromarray(IMAGE).save(images[0])

    def export_to(name, int8=False):
        path = directory / name
        calibration = images if int8 else None
        export.export_model(
            build_config(), checkpoint, path, calibration, images
        )
        return path

    return export_to


@pytest.fixture(scope='module')
def fp32_path(export_file):
    return export_file('fp32.onnx')


@pytest.fixture(scope='module')
def int8_path(export_file, fp32_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, 'export_graph', lambda _: onnx.load(fp32_path))
        return export_file('int8.onnx', int8=True)


@pytest.mark.parametrize('engine', ENGINE_NAMES)
def test_maps_are_the_word_head_then_the_line_head(
    detector, fp32_path, engine
):
    bgr = torch.from_numpy(IMAGE).permute(2, 0, 1).flip(0)
    with torch.no_grad():
        inputs = detector.data_preprocessor(dict(inputs=[bgr]))['inputs']
        features = detector.extract_feat(inputs)
        word, line = (
            detector.det_head.heads[level](features).sigmoid().numpy()
            for level in ('word', 'line')
        )
    assert np.abs(word - line).max() > 0.01
    maps = load_engine(fp32_path.read_bytes(), engine, 'cpu', 1)(IMAGE[None])
    assert maps.shape == (1, 4, 16, 24)
    np.testing.assert_allclose(maps, np.hstack((word, line)), atol=1e-4)
    for level, expected in dict(word=word, line=line).items():
        network = Detector(fp32_path, level=level, engine=engine)._network
        np.testing.assert_allclose(network(IMAGE[None]), expected, atol=1e-4)


def test_each_level_has_its_resize_rule_and_decoder(fp32_path):
    metadata = json.loads(onnx.load(fp32_path).metadata_props[0].value)
    assert metadata['format'] == 2
    word, line = Detector(fp32_path), Detector(fp32_path, level='line')
    assert word.settings.resize == ResizeRule(64, 256)
    assert line.settings.resize == ResizeRule(128, 256)
    assert word.settings.decoder.min_area == 20
    assert line.settings.decoder.min_area == 70


def test_int8_keeps_both_heads_logits_in_float(int8_path):
    nodes = onnx.load(int8_path).graph.node
    producers = {name: node for node in nodes for name in node.output}
    sigmoid = producers['maps']
    concat = producers[sigmoid.input[0]]
    assert (sigmoid.op_type, concat.op_type) == ('Sigmoid', 'Concat')
    assert [producers[name].op_type for name in concat.input] == ['Conv'] * 2


def test_openvino_upsamples_in_eight_bits(int8_path):
    engine = load_engine(int8_path.read_bytes(), 'openvino', 'cpu', 1)
    runtime_graph = (
        engine._backend.request.get_compiled_model().get_runtime_model()
    )
    precisions = [
        node.get_rt_info()['runtimePrecision'].astype(str)
        for node in runtime_graph.get_ops()
        if node.get_rt_info()['layerType'].astype(str) == 'Interpolate'
    ]
    assert precisions == ['u8'] * 3


@pytest.mark.parametrize('head_index', [0, 1])
def test_one_incorrect_head_fails_the_check(
    export_file, fp32_path, head_index, monkeypatch
):
    model = onnx.load(fp32_path)
    concat = model.graph.node[-2]
    concat.input[head_index] = concat.input[1 - head_index]
    monkeypatch.setattr(export, 'export_graph', lambda _: model)
    with pytest.raises(InputError, match=r'(?s)disagrees.*word:.*line:'):
        export_file('wrong.onnx')
    assert not fp32_path.with_name('wrong.onnx').exists()


@pytest.mark.parametrize(
    ('level_resize', 'cause'),
    [
        (dict(lines={}), r"names \['lines'\].*\['word', 'line'\]"),
        (dict(line=dict(long_side=512)), r"level_resize.line.*'long_side'"),
        (dict(word=dict(max_long_side=8)), r'level_resize.word.*at least 32'),
    ],
)
def test_invalid_level_resize_is_rejected(detector, level_resize, cause):
    cfg = build_config()
    cfg.level_resize = level_resize
    with pytest.raises(InputError, match=cause):
        read_level_settings(cfg, detector)
