"""The paper's KAC-ResNet50 on Total-Text, from ImageNet weights."""

_base_ = ['_base_/paper.py']

train_dataloader = val_dataloader = test_dataloader = dict(
    dataset=dict(
        data_root='data/totaltext',
        prepare_command='kac prepare totaltext SOURCE --out {out}',
    )
)

model = dict(det_head=dict(postprocessor=dict(distance_threshold=0.325)))

val_evaluator = [*_base_.val_evaluator, dict(type='DetEvalMetric')]
test_evaluator = val_evaluator
