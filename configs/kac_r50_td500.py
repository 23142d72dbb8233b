"""The paper's KAC-ResNet50 on MSRA-TD500, from ImageNet weights."""

_base_ = ['_base_/paper.py']

train_dataloader = val_dataloader = test_dataloader = dict(
    dataset=dict(
        data_root='data/td500',
        prepare_command='kac prepare td500 SOURCE --out {out}',
    )
)

_base_.val_dataloader.dataset.pipeline[1].update(max_long_side=960)
_base_.test_dataloader.dataset.pipeline[1].update(max_long_side=960)

model = dict(
    det_head=dict(
        postprocessor=dict(
            distance_threshold=0.3, saddle_ratio=0.5, text_repr_type='quad'
        )
    )
)
train_cfg = dict(max_epochs=1200)

val_evaluator = [*_base_.val_evaluator, dict(type='TD500Metric')]
test_evaluator = val_evaluator
