"""MobileNetV4 for words and lines, distilled from `kac_r50_clip.py`."""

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
        type='KACMobileNet',
        with_stem=False,
        init_cfg=dict(
            type='Pretrained',
            checkpoint='hf://timm/mobilenetv4_conv_small.e2400_r224_in1k',
        ),
    ),
    neck=[
        dict(
            type='KACFPN',
            in_channels=[32, 64, 96, 128],
            out_stride=4,
            norm_cfg=dict(type='BN'),
            upsample='nearest',
            num_blocks=(2, 2, 1),
        ),
        # At full size, KACM would take twice as long as this backbone.
        dict(
            type='KACM',
            in_channels=32,
            num_kernels=3,
            inner_channels=16,
            weight_channels=16,
        ),
    ],
)
env_cfg = dict(
    compile_method='compute_distillation_losses', cudnn_benchmark=True
)
train_cfg = dict(max_iters=4108)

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
        type='KACMuon', lr=2.5e-3, weight_decay=0.05, nesterov=True
    ),
)
