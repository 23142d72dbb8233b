"""DBNet-R50 with a narrow KACM after its neck."""

_base_ = ['dbnet_r50_td500.py']

# For the paper's full width, add kacm=dict(inner_channels=256).
model = dict(neck=dict(type='FPNCWithKACM'))
