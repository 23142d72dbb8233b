"""The paper's KAC-ResNet18 on CTW1500, predicting at stride 4."""

_base_ = ['kac_r50_ctw1500.py']

_base_.model.backbone.depth = 18
_base_.model.backbone.init_cfg.checkpoint = 'hf://timm/resnet18.tv_in1k'
_base_.model.neck[0].update(in_channels=[64, 64, 128, 256, 512], out_stride=4)
_base_.train_dataloader.dataset.pipeline[-1].stride = 4
