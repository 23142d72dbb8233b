"""KAC-ResNet18 for words and lines, distilled from `kac_r50_clip.py`.

It is meant for one GPU, but is untested on CUDA, and its learning rate and
length are untuned.
"""

_base_ = [
    '../_base_/models/two_level.py',
    '../_base_/datasets/mixed.py',
    '../_base_/schedules/linear_decay.py',
    '../_base_/zoo_runtime.py',
]

model = dict(
    type='KACDistiller',
    teacher='kac://r50',
    feature_weight=0.3,
    map_weight=6.0,
    text_weight=4.0,
    data_preprocessor=dict(replay_count=32),
    backbone=dict(
        type='mmdet.ResNet',
        depth=18,
        norm_eval=False,
        init_cfg=dict(
            type='Pretrained', checkpoint='hf://timm/resnet18.tv_in1k'
        ),
    ),
    # The teacher's shape, so that most of its weights initialize the neck.
    neck=[
        dict(
            type='KACFPN',
            in_channels=[64, 128, 256, 512],
            out_stride=4,
            norm_cfg=dict(type='BN'),
            upsample='nearest',
            num_blocks=(0, 2, 2),
        ),
        dict(type='KACM', in_channels=32),
    ],
)
env_cfg = dict(
    compile_method='compute_distillation_losses', cudnn_benchmark=True
)

train_dataloader = dict(
    batch_size=32,
    sampler=dict(source_counts=[7, 3, 5, 3, 1, 2, 3, 8]),
    dataset=dict(
        datasets=[
            *_base_.train_dataloader.dataset.datasets,
            _base_.unlabeled_dataset,
        ]
    ),
)

optim_wrapper = dict(
    type='AmpOptimWrapper',
    dtype='bfloat16',
    optimizer=dict(
        type='KACMuon', lr=1.5e-3, weight_decay=0.05, nesterov=True
    ),
)
