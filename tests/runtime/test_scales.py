from dataclasses import replace

import numpy as np
import pytest
from helpers import make_box
from mock_model import SETTINGS, compute_bounds, draw_boxes, write_mock_model

from kac_runtime import Detections, Detector
from kac_runtime.inference.merging import ThicknessLimits, merge_detections
from kac_runtime.inference.model_settings import (
    METADATA_KEY,
    parse_metadata,
    serialize_metadata,
)
from kac_runtime.inference.probing import Probe
from kac_runtime.inference.scales import predict_scales

SINGLE_SCALE = replace(SETTINGS, scale_selection='single')


def list_word_boxes(left, top, height):
    """Return the boxes of six rows of five words."""
    return [
        (x, y, x + 96, y + height)
        for x in range(left, left + 5 * 128, 128)
        for y in range(top, top + 6 * 48, 48)
    ]


def test_small_text_is_detected_beside_a_headline(mock_model_path):
    boxes = [(64, 64, 320, 192), *list_word_boxes(512, 512, 8)]
    boxes += list_word_boxes(1280, 512, 8)
    image = draw_boxes((1024, 2048), *boxes)
    detections = Detector(mock_model_path)(image)
    assert compute_bounds(detections.polygons) == pytest.approx(
        np.array(boxes), abs=2
    )


def test_max_long_side_defaults_to_a_single_scale(mock_model_path):
    image = draw_boxes((1024, 2048), *list_word_boxes(512, 512, 4))
    assert len(Detector(mock_model_path)(image).polygons) == 30
    assert Detector(mock_model_path, max_long_side=1024)(image).polygons == []


@pytest.mark.parametrize('corner', [(0, 0), (2048, 1024), (3472, 1792)])
def test_probe_detects_text_that_the_first_pass_misses(
    mock_model_path, corner
):
    boxes = list_word_boxes(*corner, 4)
    detections = Detector(mock_model_path)(draw_boxes((2048, 4096), *boxes))
    assert compute_bounds(detections.polygons) == pytest.approx(
        np.array(boxes), abs=2
    )


def test_probe_runs_despite_a_headline(mock_model_path):
    boxes = [(64, 64, 1088, 576), *list_word_boxes(2048, 1024, 4)]
    detections = Detector(mock_model_path)(draw_boxes((2048, 4096), *boxes))
    assert compute_bounds(detections.polygons) == pytest.approx(
        np.array(boxes), abs=4
    )


def list_pass_sizes(image, text_cells, settings=SETTINGS):
    """List the pass sizes for a network that always marks the same cells."""

    def predict(resized):
        maps = np.zeros((2, *np.floor_divide(resized.shape[:2], 4)), 'f4')
        maps[text_cells] = 1
        return maps

    return [each.size for each in predict_scales(predict, settings, image)]


def build_striped_image(size):
    """Return an image without a uniform region, so that none is skipped."""
    image = draw_boxes(size)
    image[::16] = 0
    return image


def predict_dark_pixels(resized):
    """Return two maps of the red channel."""
    samples = resized[2::4, 2::4, [0, 0]].transpose(2, 0, 1)
    return 1 - samples / np.float32(255)


THICK, EMPTY, THIN = np.s_[:, 2:6, 9:99], np.s_[:0], np.s_[:, ::4]
THIN_VERTICAL, SPECKS = np.s_[:, :, ::4], np.s_[:, 8::32, 8::32]


@pytest.mark.parametrize(
    ('size', 'text_cells', 'expected'),
    [
        ((2048, 4096), THICK, []),
        ((2048, 4096), EMPTY, []),
        ((512, 1024), SPECKS, []),
        ((512, 1024), THIN, [(832, 2560)]),
        ((512, 1024), THIN_VERTICAL, [(1280, 1632)]),
        ((1024, 2048), THIN, [(1024, 2048), (1632, 5120)]),
    ],
)
def test_larger_scales_run_only_for_small_text(size, text_cells, expected):
    image = build_striped_image(size) if expected else draw_boxes(size)
    sizes = list_pass_sizes(image, text_cells)
    thumbnail = [(48, 80)] * (text_cells is EMPTY)
    assert sizes == [*thumbnail, (96, 160), (512, 1024), *expected]


@pytest.mark.parametrize('size', [(640, 640), (960, 704), (576, 1024)])
def test_coarse_pass_has_one_size_for_typical_photos(size):
    assert list_pass_sizes(draw_boxes(size), THICK) == [(128, 128), size]


def test_thumbnail_keeps_the_aspect_ratio():
    assert list_pass_sizes(draw_boxes((640, 1024)), EMPTY)[0] == (48, 80)


@pytest.mark.parametrize('has_headline', [False, True])
def test_photo_is_enlarged_only_around_its_small_text(has_headline):
    image = np.empty((640, 1024, 3), np.uint8)
    image[:] = np.linspace(0, 255, 1024)[:, None]
    image[::16, :, 1] = 0
    image[..., 0] = 255
    image[400:416, 600:900, 0] = image[424:440, 600:900, 0] = 0
    image[400:408, :, 0] = image[424:432, :, 0] = 255
    image[64:256, 64:960, 0] = 0 if has_headline else 255
    sizes = []

    def predict(resized):
        sizes.append(resized.shape[:2])
        return predict_dark_pixels(resized)

    finest = predict_scales(predict, SETTINGS, image)[-1]
    assert finest.size == (1024, 2560)
    assert sizes[1:] == [(128, 128)] * has_headline + [(192, 928)]
    assert finest.maps[0, 50, 320] == has_headline


def test_probe_without_text_adds_no_larger_scale():
    image = draw_boxes((1024, 2048), *list_word_boxes(512, 512, 4))
    sizes = []

    def predict(resized):
        sizes.append(resized.shape[:2])
        return 0 * predict_dark_pixels(resized)

    predict_scales(predict, SETTINGS, image)
    assert sizes == [(512, 1024), (96, 128), (96, 160), (256, 256)]


@pytest.mark.parametrize('seed', range(10))
def test_scales_increase_and_are_bounded_for_any_size(seed):
    size = np.exp(np.random.default_rng(seed).uniform(0, 8, 2)).astype(int)
    sides = [
        max(each)
        for each in list_pass_sizes(build_striped_image(size), THIN)[1:]
    ]
    assert sides == sorted(set(sides))
    assert sides[-1] <= max(2.5 * max(size), 1.6 * sides[0]) + 64


def make_detections(polygons, score):
    return Detections(polygons, np.full(len(polygons), score, np.float32))


WORD, SMALL = make_box(0, 0, 400, 100), make_box(0, 200, 60, 220)
LONGER_WORD = make_box(0, 0, 700, 100)
PARAGRAPH = [make_box(0, top, 400, top + 16) for top in range(0, 100, 20)]


@pytest.mark.parametrize(
    ('high_scale', 'expected'),
    [
        (
            [make_box(0, 0, 190, 100), make_box(210, 0, 400, 100), SMALL],
            [WORD, SMALL],
        ),
        ([], [WORD]),
        ([WORD + 5], [WORD + 5]),
        (PARAGRAPH, PARAGRAPH),
        ([LONGER_WORD], [LONGER_WORD]),
    ],
    ids=['fragments', 'missed', 'same', 'paragraph', 'longer'],
)
def test_large_text_replaces_only_its_fragments(high_scale, expected):
    merged = merge_detections(
        make_detections([SMALL + 3, WORD], 0.25),
        make_detections(high_scale, 0.5),
        limits=ThicknessLimits(24, 8),
        max_thickness=100,
    )
    assert np.array_equal(merged.polygons, expected)
    assert merged.scores.tolist() == [
        0.25 if polygon is WORD else 0.5 for polygon in expected
    ]


@pytest.mark.parametrize(
    ('score', 'high_scale', 'expected_count'),
    [(0.99, [], 1), (0.9, [], 0), (0.99, [make_box(30, 200, 90, 220)], 1)],
)
def test_thin_text_is_selected_only_if_confident_and_missed(
    score, high_scale, expected_count
):
    merged = merge_detections(
        make_detections([SMALL], score),
        make_detections(high_scale, 0.5),
        limits=ThicknessLimits(15, 5),
        max_thickness=100,
    )
    assert len(merged.polygons) == expected_count
    assert np.array_equal(
        merged.polygons, (high_scale or [SMALL])[:expected_count]
    )


@pytest.mark.parametrize(
    ('max_thickness', 'expected'), [(41, WORD + 5), (39, WORD)]
)
def test_oversized_text_keeps_the_smaller_scale(max_thickness, expected):
    merged = merge_detections(
        make_detections([WORD], 0.5),
        make_detections([WORD + 5], 0.5),
        limits=ThicknessLimits(24, 8),
        max_thickness=max_thickness,
    )
    assert np.array_equal(merged.polygons, [expected])


def test_single_scale_runs_one_untiled_pass():
    image = build_striped_image((1024, 2048))
    assert list_pass_sizes(image, THIN, SINGLE_SCALE) == [(512, 1024)]


@pytest.mark.parametrize(
    ('options', 'expected_count'),
    [
        ({}, 0),
        (dict(scale_selection='auto'), 30),
        (dict(scale_selection='auto', max_long_side=1024), 30),
    ],
)
def test_option_overrides_the_stored_policy(tmp_path, options, expected_count):
    metadata = {METADATA_KEY: serialize_metadata({None: SINGLE_SCALE})}
    model = write_mock_model(tmp_path / 'single.onnx', metadata)
    image = draw_boxes((1024, 2048), *list_word_boxes(512, 512, 4))
    assert len(Detector(model, **options)(image).polygons) == expected_count


def test_metadata_without_a_policy_selects_scales():
    text = serialize_metadata({None: SINGLE_SCALE})
    text = text.replace(', "scale_selection": "single"', '')
    assert parse_metadata(text, 'model')[None].scale_selection == 'auto'


@pytest.mark.parametrize(
    ('center', 'expected'),
    [
        ((64, 64), False),
        ((64, 123), True),
        ((133, 64), True),
        ((64, 140), False),
        ((200, 200), True),
    ],
)
def test_probe_discards_edge_fragments_and_masked_text(center, expected):
    mask = np.zeros((256, 256), np.uint8)
    mask[190:, 190:] = 1
    probe = Probe(draw_boxes((256, 256)), mask)
    assert probe.may_be_fragment(center, height=10) == expected
