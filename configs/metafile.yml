# Generated from weights/zoo.yml by `python -m tools.zoo pages`.
Collections:
  - Name: KAC
    Metadata:
      Training Techniques: [AdamW, Muon, Shampoo, Weight Decay, Weight Averaging, Distillation]
      Training Resources: 1x H100 GPU or 2x CPU cores
      Architecture: [ResNet, MobileNetV4, KACFPN, KACM]
    Paper:
      Title: Kernel Adaptive Convolution for Scene Text Detection via Distance Map Prediction
    README: README.md

Models:
  - Name: kac_mobilenetv4_two_level_mixed
    Alias: general
    In Collection: KAC
    Config: weights/general.py
    Metadata:
      Training Data: [Total-Text, TD500, ICDAR2015, ICDAR2017 MLT, FUNSD, SROIE, Synthetic, Unlabeled MLT]
    Results:
      - Task: Text Detection
        Dataset: Total-Text (reduced copy)
        Metrics:
          hmean-iou: 0.829
          hmean-deteval: 0.836
    Weights: weights/general.pth
  - Name: kac_resnet50_clip_two_level_mixed
    Alias: r50
    In Collection: KAC
    Config: weights/r50.py
    Metadata:
      Training Data: [Total-Text, TD500, ICDAR2015, ICDAR2017 MLT, FUNSD, SROIE, Synthetic]
    Results:
      - Task: Text Detection
        Dataset: Total-Text (reduced copy)
        Metrics:
          hmean-iou: 0.861
          hmean-deteval: 0.878
      - Task: Text Detection
        Dataset: TD500 (reduced copy)
        Metrics:
          hmean-td500: 0.878
          hmean-iou: 0.894
    Weights: weights/r50.pth
  - Name: kac_resnet18_totaltext
    Alias: words
    In Collection: KAC
    Config: weights/words.py
    Metadata:
      Training Data: [Total-Text, Synthetic]
    Results:
      - Task: Text Detection
        Dataset: Total-Text (reduced copy)
        Metrics:
          hmean-iou: 0.839
          hmean-deteval: 0.851
    Weights: weights/words.pth
  - Name: kac_mobilenetv4_totaltext
    Alias: tiny
    In Collection: KAC
    Config: weights/tiny.py
    Metadata:
      Training Data: [Total-Text, Synthetic]
    Results:
      - Task: Text Detection
        Dataset: Total-Text (reduced copy)
        Metrics:
          hmean-iou: 0.823
          hmean-deteval: 0.845
    Weights: weights/tiny.pth
  - Name: kac_resnet18_td500
    Alias: lines
    In Collection: KAC
    Config: weights/lines.py
    Metadata:
      Training Data: [TD500, Total-Text, Synthetic]
    Results:
      - Task: Text Detection
        Dataset: TD500 (reduced copy)
        Metrics:
          hmean-td500: 0.807
          hmean-iou: 0.819
    Weights: weights/lines.pth
