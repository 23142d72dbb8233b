# The source of docs/model-zoo.md and configs/metafile.yml: after a change, run
# `python -m tools.zoo pages`. Scores are [precision, recall, F] in percent.

models:
  general:
    metafile_name: kac_mobilenetv4_two_level_mixed
    network: MobileNetV4, two heads
    detects: Words or lines in photos, documents and screens. The default.
    training_data: [Total-Text, TD500, ICDAR2015, ICDAR2017 MLT, FUNSD, SROIE, Synthetic, Unlabeled MLT]
    stages: Distilled from `r50`, `zoo/kac_mobilenetv4.py`
    time: 8 minutes of an H100
  r50:
    metafile_name: kac_resnet50_clip_two_level_mixed
    network: ResNet-50 from CLIP, two heads
    detects: The same. It is a checkpoint only.
    training_data: [Total-Text, TD500, ICDAR2015, ICDAR2017 MLT, FUNSD, SROIE, Synthetic]
    stages: '`zoo/kac_r50_clip.py`'
    time: 7 minutes of an H100
  words:
    metafile_name: kac_resnet18_totaltext
    network: ResNet-18
    detects: Latin words of any shape in photos
    training_data: [Total-Text, Synthetic]
    stages: >-
      `kac_r18_totaltext_cpu.py` for 15 epochs, `zoo/kac_r18_totaltext_long.py`,
      `zoo/kac_r18_totaltext_varied.py` and `weights/words.py`
    time: 4 hours of two CPU cores
  tiny:
    metafile_name: kac_mobilenetv4_totaltext
    network: MobileNetV4
    detects: As `words`. It is a checkpoint only.
    training_data: [Total-Text, Synthetic]
    stages: Distilled from `words`, `zoo/kac_tiny_totaltext.py` and `weights/tiny.py`
    time: 3.2 hours of two CPU cores
  lines:
    metafile_name: kac_resnet18_td500
    network: ResNet-18
    detects: Straight Latin or Chinese lines in photos. It is a checkpoint only.
    training_data: [TD500, Total-Text, Synthetic]
    stages: From the second stage of `words`, `zoo/kac_r18_td500_long.py` and `weights/lines.py`
    time: 0.7 hours of two CPU cores

protocols:
  iou: IoU 0.5
  deteval: DetEval
  td500: TD500's protocol

# From `python -m tools.benchmark accuracy`.
accuracy:
  Total-Text: {level: word, image_count: 297, general: [83.4, 82.8, 83.1], rapidocr: [40.7, 23.1, 29.5]}
  ICDAR2015: {level: word, image_count: 500, general: [81.3, 77.5, 79.3], rapidocr: [47.3, 34.0, 39.5]}
  MLT: {level: word, image_count: 89, general: [81.8, 74.3, 77.9], rapidocr: [48.4, 27.7, 35.2]}
  FUNSD: {level: word, image_count: 50, general: [91.4, 86.0, 88.6], rapidocr: [28.0, 8.3, 12.8]}
  TD500: {level: line, image_count: 200, general: [91.2, 85.6, 88.3], rapidocr: [83.6, 80.4, 82.0]}
  SROIE: {level: line, image_count: 100, general: [96.0, 90.7, 93.3], rapidocr: [92.5, 89.2, 90.8]}
receipts: {amount_count: 926, split_amounts: 0.4, digit_count: 218, found_digits: 78.0}

test_sets:
  Total-Text:
    protocols: [iou, deteval]
    rows:
      - file: weights/words.pth
        iou: [83.3, 84.6, 83.9]
        deteval: [85.1, 85.2, 85.1]
      - file: kac_runtime/models/words.onnx
        iou: [83.0, 84.3, 83.6]
        deteval: [85.5, 85.6, 85.5]
      - file: weights/tiny.pth
        iou: [82.5, 82.2, 82.3]
        deteval: [85.7, 83.4, 84.5]
      - file: weights/general.pth
        iou: [84.1, 81.8, 82.9]
        deteval: [83.9, 83.4, 83.6]
      - file: kac_runtime/models/general.onnx
        iou: [84.1, 82.7, 83.4]
        deteval: [84.5, 84.0, 84.3]
      - file: weights/r50.pth
        iou: [84.3, 88.0, 86.1]
        deteval: [86.1, 89.4, 87.8]
      - name: DBNet-R18
        published: MMOCR
        iou: [81.8]
      - name: KAC-R18
        published: the paper
        deteval: [86.7]
      - name: KAC-R50
        published: the paper
        deteval: [90.98]
  TD500:
    protocols: [td500, iou]
    rows:
      - file: weights/lines.pth
        td500: [84.7, 77.0, 80.7]
        iou: [86.0, 78.2, 81.9]
      - file: kac_runtime/models/general.onnx
        td500: [89.4, 83.8, 86.5]
        iou: [91.2, 85.4, 88.2]
      - file: weights/r50.pth
        td500: [92.6, 83.5, 87.8]
        iou: [94.3, 85.1, 89.4]
      - name: KAC-R18
        published: the paper
        td500: [85.33]
      - name: KAC-R50
        published: the paper
        td500: [90.79]

# From `scales`: the lowest recall of a page, by text height.
scale_recall: {8: 93.1, 12: 92.9, 24: 96.3, 60 to 600: 100.0}

# From `reading`: images, F, RapidOCR's F, and the milliseconds of each.
reading:
  Total-Text: [297, 71.6, 53.8, 345, 1283]
  ICDAR2015: [100, 71.5, 63.9, 313, 1472]
  FUNSD: [25, 84.2, 82.7, 2274, 3949]
  SROIE: [25, 95.5, 93.4, 2889, 4158]
# From `order`: the lowest percentage of a condition.
order: 99.8
screenshots: {kac: 0.17, rapidocr: 0.17}

fine_tuning:
  - [ICDAR2013 Born-Digital, word, 250, 86.3, 90.0, 10]
  - [WildReceipt, line, 50, 85.3, 86.0, 10]

scaling:
  - [A 1024 x 768 photo with small text, 2.3, 246]
  - [An 8000 x 6000 photo, 3.3, 470]
  - [1000 x 2000 of dense text, 7.3, 298]
  - [1000 x 20000 of dense text, 39, 631]
  - [A PDF of 20 pages, 64, 610]
  - [A PDF of 200 pages, 596, 626]

# From `selection`: the percentage that automatic scales add to the time.
selection_cost: 13

speed:
  - [detection, "`general` at one scale; RapidOCR's detector on OpenVINO", 153 ms, 316 ms, 2.07x]
  - [detection, The same with automatic scales, 166 ms, 316 ms, 1.91x]
  - [detection, "`words.pth` and DBNet-R18 in `TextDetInferencer`", 871 ms, 1806 ms, 2.07x]
  - [startup, "`kac-detect` on one 1024 x 768 photo, from start to exit", 1.34 s, 3.44 s, 2.56x]
  - [startup, "The same on the first run, which compiles the model", 3.36 s, 3.44 s, 1.02x]
