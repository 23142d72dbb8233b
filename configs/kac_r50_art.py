"""The paper's KAC-ResNet50 on ICDAR 2019 ArT, from ImageNet weights."""

_base_ = ['_base_/paper.py']

train_dataloader = val_dataloader = test_dataloader = dict(
    dataset=dict(
        data_root='data/art',
        prepare_command='kac prepare art SOURCE --out {out}',
    )
)

_base_.val_dataloader.dataset.pipeline[1].update(
    min_short_side=960, max_long_side=2880
)
_base_.test_dataloader.dataset.pipeline[1].update(
    min_short_side=960, max_long_side=2880
)

model = dict(det_head=dict(postprocessor=dict(distance_threshold=0.475)))

val_evaluator = [*_base_.val_evaluator, dict(type='KACIoUMetric')]
# The test labels are private.
test_evaluator = [dict(type='ArTSubmissionWriter')]
