"""Photos, documents and synthetic pages, with word and line targets.

Validation uses the four sets that label words. The test set is Total-Text's;
`test_dataloader.dataset.data_root` selects another.
"""


def configure_training_set(name, long_side, is_document=False, **options):
    """Return a dataset whose images are scaled to a `long_side` range."""
    defaults = dict(
        type='KACMultiLevelDataset',
        data_root=f'data/{name}',
        ann_file='textdet_train_minus_val.json',
        prepare_command=f'kac prepare {name} SOURCE --out {{out}}',
        pipeline=[
            dict(type='LoadImageFromFile'),
            dict(
                type='LoadOCRAnnotations',
                with_polygon=True,
                with_label=True,
            ),
            dict(
                type='KACCollage',
                crop_size=640,
                long_side=long_side,
                max_stretch=1.4,
                max_shear=0.08 if is_document else 0.2,
                flip_prob=0 if is_document else 0.1,
                rot90_prob=0.05,
                rotate_prob=0.25 if is_document else 0.55,
                max_angle=24 if is_document else 60,
                text_prob=0.75,
                attempts=5,
                prob=0 if is_document else 0.4,
            ),
            dict(
                type='KACSigns',
                level='both',
                fonts=['data/fonts'],
                word_list='data/fonts/words.txt',
                font_size=(14, 160),
                attempts=3,
                prob=0.05 if is_document else 0.25,
                chinese_prob=0.12,
            ),
            dict(type='KACColorJitter', prob=0.7, recolour_prob=0.2),
            dict(type='KACBlur', max_sigma=1.3, prob=0.12),
            dict(type='KACRandomJPEG'),
            dict(type='PackKACMultiLevelInputs', stride=4),
        ],
    )
    return defaults | options


def configure_test_set(name, split):
    """Return one split of a dataset, without a pipeline."""
    return dict(
        type='KACDataset',
        data_root=f'data/{name}',
        ann_file=f'textdet_{split}.json',
        prepare_command=f'kac prepare {name} SOURCE --out {{out}}',
        test_mode=True,
    )


def configure_test_loader(dataset):
    """Return a loader of full-size images, which the model resizes."""
    pipeline = [
        dict(type='LoadImageFromFile'),
        dict(type='LoadOCRAnnotations', with_polygon=True),
        dict(
            type='PackTextDetInputs',
            meta_keys=('img_path', 'ori_shape', 'img_shape'),
        ),
    ]
    return dict(
        batch_size=1,
        num_workers=1,
        sampler=dict(type='DefaultSampler', shuffle=False),
        dataset=dict(dataset, pipeline=pipeline),
    )


train_dataloader = dict(
    batch_size=24,
    num_workers=15,
    persistent_workers=True,
    pin_memory=True,
    collate_fn=dict(type='kac_collate'),
    sampler=dict(
        type='KACMultiSourceSampler',
        # The number of crops from each dataset; they add up to one batch.
        source_counts=[7, 3, 6, 3, 1, 1, 3],
    ),
    dataset=dict(
        type='ConcatDataset',
        datasets=[
            configure_training_set('totaltext', (480, 1536)),
            configure_training_set('td500', (448, 1280), label_level='line'),
            configure_training_set('mlt2017', (640, 1800)),
            configure_training_set('icdar2015', (900, 2100)),
            configure_training_set('funsd', (900, 2200), is_document=True),
            configure_training_set(
                'sroie',
                (800, 2000),
                is_document=True,
                label_level='line',
                single_words=True,
            ),
            configure_training_set(
                'pages',
                (640, 1500),
                is_document=True,
                prepare_command='kac synth --kind pages --out {out}',
            ),
        ],
    ),
)
unlabeled_dataset = configure_training_set(
    'unlabeled', (560, 1400), label_level=None, ann_file='textdet_train.json'
)
val_dataloader = configure_test_loader(
    dict(
        type='ConcatDataset',
        datasets=[
            configure_test_set(name, 'val')
            for name in ('totaltext', 'icdar2015', 'mlt2017', 'funsd')
        ],
    )
)
test_dataloader = configure_test_loader(
    configure_test_set('totaltext', 'test')
)
