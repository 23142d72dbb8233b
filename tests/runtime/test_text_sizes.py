"""The default model and options, on rendered text of many sizes."""

from itertools import cycle

import numpy as np
import pytest
from helpers import compute_best_ious, make_box

from kac_runtime import Detector
from tools.benchmark.documents import (
    Document,
    Panel,
    render_document,
    render_page,
    render_screenshots,
)

HEADLINE = Panel((0, 0, 1000, 300), 'cmb10', 150)


@pytest.fixture(scope='module')
def detector():
    return Detector()


def count_matches(labels, polygons):
    """Count the labels with an IoU above 0.5; labels do not overlap."""
    centers = np.array([polygon.mean(axis=0) for polygon in polygons])
    match_count = 0
    for label in labels:
        distances = np.linalg.norm(centers - label.mean(axis=0), axis=1)
        (iou,) = compute_best_ious([label], [polygons[distances.argmin()]])
        match_count += iou > 0.5
    return match_count


def assert_recall(detector, document):
    polygons = detector(document.image).polygons
    assert count_matches(document.words, polygons) >= 0.9 * len(document.words)


@pytest.mark.parametrize(
    ('text_height', 'aspect_ratio', 'has_heading'),
    [
        (12, (1, 20), True),
        (24, (4, 1), True),
        (300, (1, 1), True),
        (600, (1, 1), False),
    ],
)
def test_recall_at_any_text_height(
    detector, text_height, aspect_ratio, has_heading
):
    assert_recall(
        detector, render_page(text_height, aspect_ratio, has_heading)
    )


@pytest.mark.parametrize(
    ('size', 'panels'),
    [
        ((120, 40), [Panel((-8, -12, 120, 60), 'cmss10', 26)]),
        ((4000, 3000), [Panel((2100, 1300, 2200, 1350), 'cmss10', 18)]),
        (
            (1000, 700),
            [HEADLINE, Panel((600, 640, 900, 690), 'DejaVuSans', 9)],
        ),
        (
            (1920, 700),
            [HEADLINE, Panel((600, 640, 900, 690), 'STIXGeneral', 16)],
        ),
    ],
    ids=['small image', 'one small word', 'fine print', 'reduced print'],
)
def test_recall_of_sparse_text(detector, size, panels):
    assert_recall(
        detector, render_document(size, panels, cycle(['Type', 'sale']))
    )


def test_recall_of_a_caption_on_a_gradient(detector):
    panels = [
        Panel((0, 0, 1450, 500), 'cmb10', 90),
        Panel((900, 800, 1200, 850), 'DejaVuSans', 9),
    ]
    image, words = render_document(
        (1450, 966), panels, cycle(['Type', 'sale'])
    )
    gradient = np.linspace(0.45, 1, 1450)[:, None]
    assert_recall(detector, Document((image * gradient).astype('u1'), words))


def test_recall_of_lines_that_merge_in_the_first_pass(detector):
    panel = Panel((1500, 1000, 1760, 1080), 'DejaVuSans', 12)
    image, words = render_document(
        (3200, 1600), [HEADLINE, panel], cycle(['Type', 'sale'])
    )
    gradient = np.linspace(0.45, 1, 3200)[:, None]
    assert_recall(detector, Document((image * gradient).astype('u1'), words))


@pytest.mark.parametrize('is_vertical', [False, True])
def test_spaces_separate_the_smallest_words(detector, is_vertical):
    image, words = render_document(
        (640, 256),
        [Panel((0, 0, 640, 256), 'cmss10', 9)],
        cycle(['42', 'jump', 'old', 'gap', 'Fig', 'play', 'dig', '1908']),
    )
    if is_vertical:
        image = np.ascontiguousarray(np.rot90(image))
        words = [np.c_[word[:, 1], 640 - word[:, 0]] for word in words]
    assert_recall(detector, Document(image, words))


def test_text_that_fills_the_image_is_detected(detector):
    panel = Panel((100, 0, 1400, 1000), 'DejaVuSans', 750)
    image, (word,) = render_document((1400, 1000), [panel], cycle(['42']))
    left, top, right, bottom = np.r_[word[0] + 35, word[2] - 35].astype(int)
    crop = image[top:bottom, left:right]
    expected = make_box(0, 0, right - left, bottom - top)
    assert compute_best_ious([expected], detector(crop).polygons)[0] > 0.5


def test_precision_and_recall_on_a_screenshot(detector):
    image, words = next(render_screenshots(1920, 1080))
    polygons = detector(image).polygons
    match_count = count_matches(words, polygons)
    assert match_count > 0.9 * max(len(words), len(polygons))
