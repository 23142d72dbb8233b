"""KAC-ResNet50 with deformable convolutions in its last three stages."""

_base_ = ['kac_r50_totaltext.py']

model = dict(
    backbone=dict(
        dcn=dict(type='DCNv2', deform_groups=1, fallback_on_stride=False),
        stage_with_dcn=(False, True, True, True),
    )
)
