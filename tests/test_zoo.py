import json
import re

import modelindex
import pytest
import torch
from helpers import CONFIGS, ROOT, compute_best_ious, read_records, run_script
from mmengine import Config
from mmocr.apis import TextDetInferencer

from kac_mmocr.models.loading import load_detector
from kac_runtime import Detector, InputError
from kac_runtime.inference.model_selection import INCLUDED_MODELS
from tools.zoo.pages import read_zoo, render_pages
from tools.zoo.publish import publish_checkpoint

ZOO = read_zoo()
ROWS = [row for rows in ZOO['test_sets'].values() for row in rows['rows']]
# A file that is scored on several test sets maps to its first row.
ROWS_BY_FILE = {row['file']: row for row in reversed(ROWS) if 'file' in row}
CHECKPOINTS = sorted((ROOT / 'weights').glob('*.pth'))


def test_generated_files_are_current():
    generated = render_pages(ZOO)
    assert len(generated) == 2
    for path, text in generated.items():
        assert path.read_text() == text, 'Run: python -m tools.zoo pages'


def test_zoo_lists_exactly_the_tracked_weights():
    files = {*CHECKPOINTS, *(model.path for model in INCLUDED_MODELS.values())}
    assert {ROOT / name for name in ROWS_BY_FILE} == files
    assert sum(file.stat().st_size for file in files) < 160e6


def test_f_is_the_harmonic_mean():
    for row in filter(lambda row: 'file' in row, ROWS):
        for protocol in row.keys() & ZOO['protocols'].keys():
            precision, recall, f = row[protocol]
            expected = 2 * precision * recall / (precision + recall)
            assert f == pytest.approx(expected, abs=0.1)


def test_readme_table_matches_the_zoo():
    readme = (ROOT / 'README.md').read_text()
    for name, row in ZOO['accuracy'].items():
        line = re.search(rf'^\| Detection F, {name}.*', readme, re.MULTILINE)[
            0
        ]
        default_model, peer = line.strip('| ').split(' | ')[1:3]
        assert float(default_model) == row['general'][-1]
        if row['level'] == 'line':
            assert float(peer) == row['rapidocr'][-1]


def test_project_page_rows_match_their_checkpoints():
    page = (ROOT / 'projects_README.md').read_text()
    for path in CHECKPOINTS:
        file = f'weights/{path.name}'
        cells = (f'{value / 100:.3f}' for value in ROWS_BY_FILE[file]['iou'])
        assert f'{" | ".join(cells)} | [model]({file})' in page


def test_model_index_lists_the_checkpoints():
    index = modelindex.load(str(ROOT / 'model-index.yml'))
    assert index.check(silent=True) == []
    index.build_models_with_collections()
    assert sorted(ROOT / m.weights for m in index.models) == CHECKPOINTS
    for model in index.models:
        assert (ROOT / model.config).is_file()
        assert model.full_model.paper['Title'].startswith('Kernel Adaptive')
        row = ROWS_BY_FILE[model.weights]
        assert model.results[0].metrics['hmean-iou'] == pytest.approx(
            row['iou'][-1] / 100
        )


@pytest.mark.parametrize('path', CHECKPOINTS, ids=lambda path: path.stem)
def test_checkpoint_holds_only_its_weights_and_config(path):
    checkpoint = torch.load(path, weights_only=True)
    assert checkpoint.keys() == {'meta', 'state_dict'}
    assert checkpoint['meta'].keys() == {'cfg'}
    stored = Config.fromstring(checkpoint['meta']['cfg'], '.py').model
    listed = Config.fromfile(path.with_suffix('.py')).model
    # Decoder settings are retuned in the config alone.
    for model in (stored, listed):
        for level in ('word', 'line'):
            model.det_head.get(level, {}).pop('postprocessor', None)
    assert stored == {key: listed[key] for key in stored}
    dtypes = {w.dtype for w in checkpoint['state_dict'].values() if w.ndim > 1}
    assert dtypes == {torch.float16}
    assert re.search(r'loss:? \d\.\d{4}', path.with_suffix('.log').read_text())


def test_zoo_name_has_the_decoder_settings_of_the_export():
    detector = load_detector('kac://general')
    for level in ('word', 'line'):
        detector.det_head.level = level
        assert detector.get_decoder() == Detector(level=level).settings.decoder


def test_inferencer_and_the_runtime_find_the_same_words():
    image_path = str(ROOT / 'docs' / 'sample.jpg')
    inferencer = TextDetInferencer(weights=str(ROOT / 'weights' / 'words.pth'))
    detections = inferencer(image_path, progress_bar=False)['predictions'][0][
        'polygons'
    ]
    assert (
        min(
            compute_best_ious(
                Detector('words')(image_path).polygons, detections
            )
        )
        > 0.7
    )


def test_mim_tests_the_word_checkpoint(scenes, tmp_path):
    output = run_script(
        *('mim', 'test', 'mmocr', ROOT / 'weights' / 'words.py'),
        *('--checkpoint', ROOT / 'weights' / 'words.pth'),
        *('--work-dir', tmp_path, '--cfg-options'),
        f'test_dataloader.dataset.data_root={scenes}',
        'test_dataloader.dataset.pipeline.1.min_short_side=384',
    )
    assert float(re.findall(r'icdar/hmean: ([\d.]+)', output)[-1]) > 0.6


def test_default_model_f_matches_the_zoo(totaltext, tmp_path):
    images = [
        totaltext / r['img_path'] for r in read_records(totaltext, 'test')
    ]
    detections = tmp_path / 'detections.jsonl'
    detections.write_text(run_script('kac-detect', '--json', *images))
    labels = totaltext / 'textdet_test.json'
    output = run_script('kac', 'score', labels, detections, '--json')
    measured = json.loads(output.splitlines()[-1])['hmean']
    recorded = ZOO['accuracy']['Total-Text']['general'][-1]
    # int8 rounds differently from one CPU to the next.
    assert 100 * measured == pytest.approx(recorded, abs=0.7)


@pytest.fixture
def recipe():
    return Config.fromfile(CONFIGS / 'kac_r18_totaltext_cpu.py')


def test_publishing_keeps_the_maps(pretrained, recipe, tmp_path):
    source = pretrained.checkpoint
    publish_checkpoint(recipe, source, [], tmp_path / 'model')
    image = torch.randn(1, 3, 64, 64)
    before, after = (
        load_detector(path)(image).sigmoid()
        for path in (source, tmp_path / 'model.pth')
    )
    torch.testing.assert_close(after, before, atol=0.01, rtol=0)
    assert Config.fromfile(tmp_path / 'model.py').model == recipe.model
    assert (tmp_path / 'model.pth').stat().st_size < 30e6


def test_published_log_has_no_local_paths(pretrained, recipe, tmp_path):
    run_directory = tmp_path / 'run'
    for start, line in dict(
        a=f'Checkpoints will be saved to {run_directory}.\n',
        b='Iter(train) [20/40]  loss: 0.5\n',
    ).items():
        (run_directory / start).mkdir(parents=True)
        (run_directory / start / f'{start}.log').write_text(line)
    publish_checkpoint(
        recipe, pretrained.checkpoint, [run_directory], tmp_path / 'model'
    )
    assert (tmp_path / 'model.log').read_text().splitlines() == [
        'Checkpoints will be saved to run.',
        'Iter(train) [20/40]  loss: 0.5',
    ]


def test_unknown_zoo_name_lists_the_models():
    with pytest.raises(
        InputError, match='it has general, lines, r50, tiny, words'
    ):
        load_detector('kac://../general')


def test_local_path_is_not_published(recipe, tmp_path):
    recipe.load_from = '/home/me/start.pth'
    with pytest.raises(InputError, match='local path /home/me/start'):
        publish_checkpoint(recipe, tmp_path / 'a.pth', [], tmp_path / 'model')
    assert not any(tmp_path.iterdir())
