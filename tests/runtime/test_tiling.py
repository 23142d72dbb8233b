import numpy as np
import pytest
from mock_model import compute_bounds, draw_boxes

from kac_runtime import Detector
from kac_runtime.inference.tiling import (
    predict_content_maps,
    predict_tiled_maps,
    refine_maps,
)


@pytest.mark.parametrize('seed', range(20))
def test_tiling_preserves_the_maps_of_a_pointwise_network(seed):
    rng = np.random.default_rng(seed)
    size = 32 * rng.integers(1, 50, 2)
    image = rng.integers(256, size=(*size, 3), dtype=np.uint8)
    tile_shapes = []

    def predict(tile):
        tile_shapes.append(tile.shape)
        return tile[::4, ::4, :2].transpose(2, 0, 1) / np.float32(255)

    maps = predict_tiled_maps(predict, image, tile_side=448)
    (shape,) = set(tile_shapes)
    assert max(shape) <= 448
    assert shape[0] % 32 == shape[1] % 32 == 0
    np.testing.assert_allclose(maps, predict(image), atol=1e-5)


def test_tile_edges_neither_split_nor_duplicate_text(mock_model_path):
    words = [
        (left, top, left + 120, top + 12)
        for left in range(20, 3000, 148)
        for top in range(20, 1900, 96)
    ]
    boxes = sorted([*words, (8, 1960, 3180, 1976)])
    scan = draw_boxes((2016, 3200), *boxes)
    detections = Detector(mock_model_path, tile=True)(scan)
    np.testing.assert_allclose(
        compute_bounds(detections.polygons), boxes, atol=1
    )


@pytest.mark.parametrize('seed', range(10))
def test_uniform_margins_are_skipped_without_changing_the_maps(seed):
    left, top = np.random.default_rng(seed).integers(0, 1000, 2)
    boxes = [(left, top, left + 24, top + 8)] if seed else []
    image = draw_boxes((1024, 1024), *boxes, ink=(255, 255, 235))
    shapes = []

    def predict(tile):
        shapes.append(tile.shape[:2])
        return 1 - tile[::4, ::4, 1:].transpose(2, 0, 1) / np.float32(255)

    maps = predict_content_maps(predict, image)
    assert all(side <= 224 and side % 32 == 0 for side in shapes[0])
    np.testing.assert_array_equal(maps, predict(image))


@pytest.mark.parametrize('seed', range(20))
def test_refinement_replaces_the_maps_only_around_the_box(seed):
    rng = np.random.default_rng(seed)
    size = 32 * rng.integers(1, 30, 2)
    image = rng.integers(256, size=(*size, 3), dtype=np.uint8)
    box = np.sort(rng.uniform(-0.2, 1.2, (2, 2)).clip(0, 1), axis=0)
    shapes = []

    def predict(crop):
        shapes.append(crop.shape[:2])
        return crop[::4, ::4, :2].transpose(2, 0, 1) / np.float32(255)

    maps = refine_maps(predict, image, box, np.full((2, 5, 7), -1, 'f4'))
    start, stop = box * size
    assert (np.mod(shapes[0], 32) == 0).all()
    assert (shapes[0] <= stop - start + 192).all()
    cells = 4 * np.indices(size // 4).transpose(1, 2, 0)
    distances = np.maximum(start - cells, cells - stop).max(axis=2)
    is_near, is_far = distances < 24, distances > 40
    np.testing.assert_array_equal(maps[:, is_near], predict(image)[:, is_near])
    np.testing.assert_allclose(maps[:, is_far], -1, atol=1e-6)
