"""The recipes in configs/zoo/."""

import math
from pathlib import Path

import pytest
import torch
from helpers import CONFIGS, ROOT
from mmengine import Config
from mmengine.registry import RUNNERS
from training_helpers import GPU_RECIPES, shrink_config

from kac_mmocr.apis.sweep import sweep_decoder_settings
from kac_mmocr.models.loading import load_detector


def load_recipe(name):
    return Config.fromfile(CONFIGS / 'zoo' / f'{name}.py')


def train_recipe(name, data_root, work_dir, teacher=None):
    """Train for two iterations, check the run, and return its config."""
    cfg = load_recipe(name)
    # The first dataset is labeled, and a student's last is not.
    loader = cfg.train_dataloader
    first, *_, last = loader.dataset.datasets
    loader.dataset.datasets = [first, last]
    loader.sampler.source_counts = [1, 1]
    shrink_config(cfg, data_root)
    cfg.model.backbone.init_cfg = None
    cfg.default_hooks.checkpoint.save_optimizer = False
    cfg.work_dir = str(work_dir)
    if name == 'kac_r18':
        # Muon multiplies matrices in bf16, which takes minutes at this width
        # on a CPU that emulates it.
        cfg.optim_wrapper.optimizer = dict(type='AdamW', lr=1.5e-3)
    loss_names = ['distance_word', 'distance_line']
    if teacher:
        cfg.model.teacher = teacher
        loss_names.append('teacher_maps')
    runner = RUNNERS.build(cfg)
    line_head = runner.model.det_head.heads['line']
    initial_bias = line_head.maps.bias.detach().clone()
    runner.train()

    for loss_name in loss_names:
        history = runner.message_hub.get_scalar(f'train/loss_{loss_name}')
        losses, _ = history.data
        assert len(losses) == 2
        assert all(0 < loss < math.inf for loss in losses)
    assert 0 < (line_head.maps.bias - initial_bias).abs().max() < 1e-3
    assert {'iou/hmean', 'deteval/hmean'} <= runner.test().keys()
    image = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(
        load_detector(work_dir / 'iter_2.pth')(image),
        runner.model(image),
        atol=1e-4,
        rtol=1e-4,
    )
    return cfg


@pytest.fixture(scope='module')
def teacher(scenes, tmp_path_factory):
    work_dir = tmp_path_factory.mktemp('teacher')
    train_recipe('kac_r50_clip', scenes, work_dir)
    return str(work_dir / 'iter_2.pth')


@pytest.mark.parametrize('name', ['kac_mobilenetv4', 'kac_r18'])
def test_student_trains_both_levels(name, teacher, scenes, tmp_path):
    cfg = train_recipe(name, scenes, tmp_path, teacher)

    cfg.model.det_head.level = 'line'
    result = sweep_decoder_settings(
        cfg, tmp_path / 'iter_2.pth', 'test', (), ()
    )
    cfg.merge_from_dict(
        result.get_options(result.configured._replace(score=0.125))
    )
    assert cfg.model.det_head.line.postprocessor.score_threshold == 0.125


@pytest.mark.parametrize('name', GPU_RECIPES)
def test_source_counts_match_batch_size_and_datasets(name):
    loader = load_recipe(name).train_dataloader
    assert sum(loader.sampler.source_counts) == loader.batch_size
    assert len(loader.sampler.source_counts) == len(loader.dataset.datasets)


@pytest.mark.parametrize('name', ['words', 'lines', 'tiny'])
def test_shipped_config_starts_from_last_checkpoint_of_a_recipe(name):
    cfg = Config.fromfile(ROOT / 'weights' / f'{name}.py')
    checkpoint = Path(cfg.load_from)
    schedule = load_recipe(checkpoint.parent.name).train_cfg
    assert checkpoint.stem in (
        f'iter_{schedule.get("max_iters")}',
        f'epoch_{schedule.get("max_epochs")}',
    )
