custom_imports = dict(
    imports=[
        'kac_mmocr',
    ]
)
default_hooks = dict(
    checkpoint=dict(
        _scope_='mmocr',
        by_epoch=False,
        interval=1000,
        max_keep_ckpts=2,
        type='CheckpointHook',
    ),
    logger=dict(
        _scope_='mmocr',
        interval=100,
        log_metric_by_epoch=False,
        type='LoggerHook',
    ),
    param_scheduler=dict(_scope_='mmocr', type='ParamSchedulerHook'),
    sampler_seed=dict(_scope_='mmocr', type='DistSamplerSeedHook'),
    sync_buffer=dict(_scope_='mmocr', type='SyncBuffersHook'),
    timer=dict(_scope_='mmocr', type='IterTimerHook'),
    visualization=dict(
        _scope_='mmocr',
        draw_gt=False,
        draw_pred=False,
        enable=False,
        interval=1,
        show=False,
        type='VisualizationHook',
    ),
)
default_scope = 'mmocr'
env_cfg = dict(
    channels_last=True,
    compile_method='extract_feat',
    cudnn_benchmark=True,
    dist_cfg=dict(backend='nccl'),
    mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0),
)
level_resize = dict(line=dict(max_long_side=1024))
load_from = None
log_level = 'INFO'
log_processor = dict(
    _scope_='mmocr', by_epoch=False, type='LogProcessor', window_size=100
)
model = dict(
    backbone=dict(
        drop_path_rate=0.1,
        frozen_modules=(
            'stem',
            'stages.0',
        ),
        init_cfg=dict(
            checkpoint='hf://timm/resnet50_clip.openai', type='Pretrained'
        ),
        model_name='resnet50_clip',
        type='KACTimmBackbone',
    ),
    data_preprocessor=dict(
        bgr_to_rgb=True,
        mean=[
            122.77,
            116.75,
            104.09,
        ],
        pad_size_divisor=32,
        replay_count=12,
        std=[
            68.5,
            66.63,
            70.32,
        ],
        type='KACDataPreprocessor',
    ),
    det_head=dict(
        level='word',
        line=dict(
            hidden_channels=32,
            in_channels=32,
            module_loss=dict(
                balance_sizes=True, direction_weight=0.2, type='KACModuleLoss'
            ),
            norm_cfg=dict(type='BN'),
            postprocessor=dict(
                distance_threshold=0.35,
                join_gap=0.7,
                outline_level=0.3,
                saddle_ratio=0.65,
                score_threshold=0.9,
                type='KACPostprocessor',
            ),
            type='KACHead',
        ),
        loss_weights=dict(line=0.7),
        type='KACMultiLevelHead',
        word=dict(
            hidden_channels=32,
            in_channels=32,
            module_loss=dict(
                balance_sizes=True, direction_weight=0.2, type='KACModuleLoss'
            ),
            norm_cfg=dict(type='BN'),
            postprocessor=dict(
                distance_threshold=0.35,
                expand_gain=1.6,
                min_area=100,
                outline_level=0.2,
                saddle_ratio=0.45,
                score_threshold=0.9,
                type='KACPostprocessor',
            ),
            type='KACHead',
        ),
    ),
    neck=[
        dict(
            in_channels=[
                256,
                512,
                1024,
                2048,
            ],
            norm_cfg=dict(type='BN'),
            num_blocks=(
                0,
                2,
                2,
            ),
            out_stride=4,
            type='KACFPN',
            upsample='nearest',
        ),
        dict(in_channels=32, type='KACM'),
    ],
    resize=dict(max_long_side=1280, min_short_side=640),
    scale_selection='auto',
    type='KACDetector',
)
optim_wrapper = dict(
    clip_grad=dict(max_norm=3),
    constructor='KACOptimWrapperConstructor',
    dtype='bfloat16',
    optimizer=dict(
        betas=(
            0.9,
            0.99,
        ),
        fused=True,
        lr=0.0015,
        type='AdamW',
        weight_decay=0.05,
    ),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.08))),
    type='AmpOptimWrapper',
)
param_scheduler = [
    dict(by_epoch=False, end=150, start_factor=0.01, type='LinearLR'),
    dict(by_epoch=False, eta_min=0, power=1.0, type='PolyLR'),
]
randomness = dict(seed=0)
resume = False
runner_type = 'KACRunner'
test_cfg = dict(type='TestLoop')
test_dataloader = dict(
    batch_size=1,
    dataset=dict(
        ann_file='textdet_test.json',
        data_root='data/totaltext',
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(type='LoadOCRAnnotations', with_polygon=True),
            dict(
                meta_keys=(
                    'img_path',
                    'ori_shape',
                    'img_shape',
                ),
                type='PackTextDetInputs',
            ),
        ],
        prepare_command='kac prepare totaltext SOURCE --out {out}',
        test_mode=True,
        type='KACDataset',
    ),
    num_workers=1,
    sampler=dict(shuffle=False, type='DefaultSampler'),
)
test_evaluator = [
    dict(type='KACIoUMetric'),
    dict(type='DetEvalMetric'),
]
train_cfg = dict(max_iters=4867, type='IterBasedTrainLoop', val_interval=3000)
train_dataloader = dict(
    batch_size=24,
    collate_fn=dict(type='kac_collate'),
    dataset=dict(
        datasets=[
            dict(
                ann_file='textdet_train_minus_val.json',
                data_root='data/totaltext',
                pipeline=[
                    dict(type='LoadImageFromFile'),
                    dict(
                        type='LoadOCRAnnotations',
                        with_label=True,
                        with_polygon=True,
                    ),
                    dict(
                        attempts=5,
                        crop_size=640,
                        flip_prob=0.1,
                        long_side=(
                            480,
                            1536,
                        ),
                        max_angle=60,
                        max_shear=0.2,
                        max_stretch=1.4,
                        prob=0.4,
                        rot90_prob=0.05,
                        rotate_prob=0.55,
                        text_prob=0.75,
                        type='KACCollage',
                    ),
                    dict(
                        attempts=3,
                        chinese_prob=0.12,
                        font_size=(
                            14,
                            160,
                        ),
                        fonts=[
                            'data/fonts',
                        ],
                        level='both',
                        prob=0.25,
                        type='KACSigns',
                        word_list='data/fonts/words.txt',
                    ),
                    dict(prob=0.7, recolour_prob=0.2, type='KACColorJitter'),
                    dict(max_sigma=1.3, prob=0.12, type='KACBlur'),
                    dict(type='KACRandomJPEG'),
                    dict(stride=4, type='PackKACMultiLevelInputs'),
                ],
                prepare_command='kac prepare totaltext SOURCE --out {out}',
                type='KACMultiLevelDataset',
            ),
            dict(
                ann_file='textdet_train_minus_val.json',
                data_root='data/td500',
                label_level='line',
                pipeline=[
                    dict(type='LoadImageFromFile'),
                    dict(
                        type='LoadOCRAnnotations',
                        with_label=True,
                        with_polygon=True,
                    ),
                    dict(
                        attempts=5,
                        crop_size=640,
                        flip_prob=0.1,
                        long_side=(
                            448,
                            1280,
                        ),
                        max_angle=60,
                        max_shear=0.2,
                        max_stretch=1.4,
                        prob=0.4,
                        rot90_prob=0.05,
                        rotate_prob=0.55,
                        text_prob=0.75,
                        type='KACCollage',
                    ),
                    dict(
                        attempts=3,
                        chinese_prob=0.12,
                        font_size=(
                            14,
                            160,
                        ),
                        fonts=[
                            'data/fonts',
                        ],
                        level='both',
                        prob=0.25,
                        type='KACSigns',
                        word_list='data/fonts/words.txt',
                    ),
                    dict(prob=0.7, recolour_prob=0.2, type='KACColorJitter'),
                    dict(max_sigma=1.3, prob=0.12, type='KACBlur'),
                    dict(type='KACRandomJPEG'),
                    dict(stride=4, type='PackKACMultiLevelInputs'),
                ],
                prepare_command='kac prepare td500 SOURCE --out {out}',
                type='KACMultiLevelDataset',
            ),
            dict(
                ann_file='textdet_train_minus_val.json',
                data_root='data/mlt2017',
                pipeline=[
                    dict(type='LoadImageFromFile'),
                    dict(
                        type='LoadOCRAnnotations',
                        with_label=True,
                        with_polygon=True,
                    ),
                    dict(
                        attempts=5,
                        crop_size=640,
                        flip_prob=0.1,
                        long_side=(
                            640,
                            1800,
                        ),
                        max_angle=60,
                        max_shear=0.2,
                        max_stretch=1.4,
                        prob=0.4,
                        rot90_prob=0.05,
                        rotate_prob=0.55,
                        text_prob=0.75,
                        type='KACCollage',
                    ),
                    dict(
                        attempts=3,
                        chinese_prob=0.12,
                        font_size=(
                            14,
                            160,
                        ),
                        fonts=[
                            'data/fonts',
                        ],
                        level='both',
                        prob=0.25,
                        type='KACSigns',
                        word_list='data/fonts/words.txt',
                    ),
                    dict(prob=0.7, recolour_prob=0.2, type='KACColorJitter'),
                    dict(max_sigma=1.3, prob=0.12, type='KACBlur'),
                    dict(type='KACRandomJPEG'),
                    dict(stride=4, type='PackKACMultiLevelInputs'),
                ],
                prepare_command='kac prepare mlt2017 SOURCE --out {out}',
                type='KACMultiLevelDataset',
            ),
            dict(
                ann_file='textdet_train_minus_val.json',
                data_root='data/icdar2015',
                pipeline=[
                    dict(type='LoadImageFromFile'),
                    dict(
                        type='LoadOCRAnnotations',
                        with_label=True,
                        with_polygon=True,
                    ),
                    dict(
                        attempts=5,
                        crop_size=640,
                        flip_prob=0.1,
                        long_side=(
                            900,
                            2100,
                        ),
                        max_angle=60,
                        max_shear=0.2,
                        max_stretch=1.4,
                        prob=0.4,
                        rot90_prob=0.05,
                        rotate_prob=0.55,
                        text_prob=0.75,
                        type='KACCollage',
                    ),
                    dict(
                        attempts=3,
                        chinese_prob=0.12,
                        font_size=(
                            14,
                            160,
                        ),
                        fonts=[
                            'data/fonts',
                        ],
                        level='both',
                        prob=0.25,
                        type='KACSigns',
                        word_list='data/fonts/words.txt',
                    ),
                    dict(prob=0.7, recolour_prob=0.2, type='KACColorJitter'),
                    dict(max_sigma=1.3, prob=0.12, type='KACBlur'),
                    dict(type='KACRandomJPEG'),
                    dict(stride=4, type='PackKACMultiLevelInputs'),
                ],
                prepare_command='kac prepare icdar2015 SOURCE --out {out}',
                type='KACMultiLevelDataset',
            ),
            dict(
                ann_file='textdet_train_minus_val.json',
                data_root='data/funsd',
                pipeline=[
                    dict(type='LoadImageFromFile'),
                    dict(
                        type='LoadOCRAnnotations',
                        with_label=True,
                        with_polygon=True,
                    ),
                    dict(
                        attempts=5,
                        crop_size=640,
                        flip_prob=0,
                        long_side=(
                            900,
                            2200,
                        ),
                        max_angle=24,
                        max_shear=0.08,
                        max_stretch=1.4,
                        prob=0,
                        rot90_prob=0.05,
                        rotate_prob=0.25,
                        text_prob=0.75,
                        type='KACCollage',
                    ),
                    dict(
                        attempts=3,
                        chinese_prob=0.12,
                        font_size=(
                            14,
                            160,
                        ),
                        fonts=[
                            'data/fonts',
                        ],
                        level='both',
                        prob=0.05,
                        type='KACSigns',
                        word_list='data/fonts/words.txt',
                    ),
                    dict(prob=0.7, recolour_prob=0.2, type='KACColorJitter'),
                    dict(max_sigma=1.3, prob=0.12, type='KACBlur'),
                    dict(type='KACRandomJPEG'),
                    dict(stride=4, type='PackKACMultiLevelInputs'),
                ],
                prepare_command='kac prepare funsd SOURCE --out {out}',
                type='KACMultiLevelDataset',
            ),
            dict(
                ann_file='textdet_train_minus_val.json',
                data_root='data/sroie',
                label_level='line',
                pipeline=[
                    dict(type='LoadImageFromFile'),
                    dict(
                        type='LoadOCRAnnotations',
                        with_label=True,
                        with_polygon=True,
                    ),
                    dict(
                        attempts=5,
                        crop_size=640,
                        flip_prob=0,
                        long_side=(
                            800,
                            2000,
                        ),
                        max_angle=24,
                        max_shear=0.08,
                        max_stretch=1.4,
                        prob=0,
                        rot90_prob=0.05,
                        rotate_prob=0.25,
                        text_prob=0.75,
                        type='KACCollage',
                    ),
                    dict(
                        attempts=3,
                        chinese_prob=0.12,
                        font_size=(
                            14,
                            160,
                        ),
                        fonts=[
                            'data/fonts',
                        ],
                        level='both',
                        prob=0.05,
                        type='KACSigns',
                        word_list='data/fonts/words.txt',
                    ),
                    dict(prob=0.7, recolour_prob=0.2, type='KACColorJitter'),
                    dict(max_sigma=1.3, prob=0.12, type='KACBlur'),
                    dict(type='KACRandomJPEG'),
                    dict(stride=4, type='PackKACMultiLevelInputs'),
                ],
                prepare_command='kac prepare sroie SOURCE --out {out}',
                single_words=True,
                type='KACMultiLevelDataset',
            ),
            dict(
                ann_file='textdet_train_minus_val.json',
                data_root='data/pages',
                pipeline=[
                    dict(type='LoadImageFromFile'),
                    dict(
                        type='LoadOCRAnnotations',
                        with_label=True,
                        with_polygon=True,
                    ),
                    dict(
                        attempts=5,
                        crop_size=640,
                        flip_prob=0,
                        long_side=(
                            640,
                            1500,
                        ),
                        max_angle=24,
                        max_shear=0.08,
                        max_stretch=1.4,
                        prob=0,
                        rot90_prob=0.05,
                        rotate_prob=0.25,
                        text_prob=0.75,
                        type='KACCollage',
                    ),
                    dict(
                        attempts=3,
                        chinese_prob=0.12,
                        font_size=(
                            14,
                            160,
                        ),
                        fonts=[
                            'data/fonts',
                        ],
                        level='both',
                        prob=0.05,
                        type='KACSigns',
                        word_list='data/fonts/words.txt',
                    ),
                    dict(prob=0.7, recolour_prob=0.2, type='KACColorJitter'),
                    dict(max_sigma=1.3, prob=0.12, type='KACBlur'),
                    dict(type='KACRandomJPEG'),
                    dict(stride=4, type='PackKACMultiLevelInputs'),
                ],
                prepare_command='kac synth --kind pages --out {out}',
                type='KACMultiLevelDataset',
            ),
        ],
        type='ConcatDataset',
    ),
    num_workers=15,
    persistent_workers=True,
    pin_memory=True,
    sampler=dict(
        batch_size=24,
        source_ratio=[
            7,
            3,
            6,
            3,
            1,
            1,
            3,
        ],
        type='mmdet.MultiSourceSampler',
    ),
)
tta_model = dict(
    resize=dict(max_long_side=1024, min_short_side=640),
    type='KACScaleSelection',
)
tta_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadOCRAnnotations', with_polygon=True),
    dict(
        meta_keys=(
            'img_path',
            'ori_shape',
            'img_shape',
        ),
        type='PackTextDetInputs',
    ),
]
unlabeled_dataset = dict(
    ann_file='textdet_train.json',
    data_root='data/unlabeled',
    label_level=None,
    pipeline=[
        dict(type='LoadImageFromFile'),
        dict(type='LoadOCRAnnotations', with_label=True, with_polygon=True),
        dict(
            attempts=5,
            crop_size=640,
            flip_prob=0.1,
            long_side=(
                560,
                1400,
            ),
            max_angle=60,
            max_shear=0.2,
            max_stretch=1.4,
            prob=0.4,
            rot90_prob=0.05,
            rotate_prob=0.55,
            text_prob=0.75,
            type='KACCollage',
        ),
        dict(
            attempts=3,
            chinese_prob=0.12,
            font_size=(
                14,
                160,
            ),
            fonts=[
                'data/fonts',
            ],
            level='both',
            prob=0.25,
            type='KACSigns',
            word_list='data/fonts/words.txt',
        ),
        dict(prob=0.7, recolour_prob=0.2, type='KACColorJitter'),
        dict(max_sigma=1.3, prob=0.12, type='KACBlur'),
        dict(type='KACRandomJPEG'),
        dict(stride=4, type='PackKACMultiLevelInputs'),
    ],
    prepare_command='kac prepare unlabeled SOURCE --out {out}',
    type='KACMultiLevelDataset',
)
val_cfg = dict(type='ValLoop')
val_dataloader = dict(
    batch_size=1,
    dataset=dict(
        datasets=[
            dict(
                ann_file='textdet_val.json',
                data_root='data/totaltext',
                prepare_command='kac prepare totaltext SOURCE --out {out}',
                test_mode=True,
                type='KACDataset',
            ),
            dict(
                ann_file='textdet_val.json',
                data_root='data/icdar2015',
                prepare_command='kac prepare icdar2015 SOURCE --out {out}',
                test_mode=True,
                type='KACDataset',
            ),
            dict(
                ann_file='textdet_val.json',
                data_root='data/mlt2017',
                prepare_command='kac prepare mlt2017 SOURCE --out {out}',
                test_mode=True,
                type='KACDataset',
            ),
            dict(
                ann_file='textdet_val.json',
                data_root='data/funsd',
                prepare_command='kac prepare funsd SOURCE --out {out}',
                test_mode=True,
                type='KACDataset',
            ),
        ],
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(type='LoadOCRAnnotations', with_polygon=True),
            dict(
                meta_keys=(
                    'img_path',
                    'ori_shape',
                    'img_shape',
                ),
                type='PackTextDetInputs',
            ),
        ],
        type='ConcatDataset',
    ),
    num_workers=1,
    sampler=dict(shuffle=False, type='DefaultSampler'),
)
val_evaluator = [
    dict(type='KACIoUMetric'),
]
vis_backends = [
    dict(_scope_='mmocr', type='LocalVisBackend'),
]
visualizer = dict(
    _scope_='mmocr',
    name='visualizer',
    type='TextDetLocalVisualizer',
    vis_backends=[
        dict(type='LocalVisBackend'),
    ],
)
