import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from accord.memory.errors import ModelError
from accord.memory.progress import listening
from accord.projections.models.cache import prepared, quietly
from accord.projections.models.encoder import DEFAULT_MODEL, SentenceEncoder, load_encoder
from accord.projections.models.hub import model_folder
from accord.services import Configuration

TEXTS = ["The pool holds 100 connections.", "ok", "请把款项退还", "A far longer note about the outage. " * 9]


@pytest.fixture(scope="module")
def original():
    with quietly():
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(str(model_folder(DEFAULT_MODEL)), device="cpu")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ACCORD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def saved(model, folder):
    with quietly():
        model.save(str(folder), create_model_card=False)
    return SentenceEncoder(str(folder))


def test_the_default_model_in_eight_bits_is_close_to_the_original(original):
    encoder, exact = load_encoder(), original.encode(TEXTS)
    notes = (exact * np.concatenate(encoder.encode(TEXTS))).sum(axis=1)
    assert 0.98 < notes.min() <= notes.max() < 0.99999
    assert encoder.encode_query(TEXTS[0]) @ exact[0] > 0.995


def test_a_vector_does_not_depend_on_its_batch():
    encoder = load_encoder()
    alone = [encoder.encode([text])[0] for text in TEXTS]
    assert np.allclose(alone, encoder.encode(TEXTS), atol=1e-6)


def test_batches_that_run_side_by_side_keep_their_order(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    encoder = SentenceEncoder(DEFAULT_MODEL)
    assert np.allclose(encoder.encode(TEXTS * 30), encoder.encode(TEXTS) * 30, atol=1e-6)


def test_a_long_text_is_embedded_to_its_last_word():
    encoder = load_encoder()
    filler = "The weekly report lists routine maintenance. " * 200
    plain, ending = encoder.encode([filler + "Nothing.", filler + "Giraffe."])
    assert len(ending) > 4
    assert np.allclose(np.linalg.norm(ending, axis=1), 1)
    assert np.allclose(plain[0], ending[0], atol=1e-6)
    query = encoder.encode_query("giraffe")
    assert ending[-1] @ query > plain[-1] @ query + 0.01


@pytest.mark.parametrize("text", ["x" * 65_536, "東" * 2_000, "\u200b", "!" * 700, "🙂 " * 600], ids=len)
def test_any_text_gets_unit_vectors(text):
    assert np.allclose(np.linalg.norm(load_encoder().encode([text])[0], axis=1), 1)


def test_a_later_process_needs_neither_torch_nor_the_hub_and_prints_nothing():
    load_encoder().encode(["prepared"])
    program = (
        "import sys; from accord.projections.models.encoder import load_encoder;"
        "load_encoder().encode_query('pool'); print({'torch', 'huggingface_hub'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")


def test_the_model_is_chosen_by_the_environment_and_loaded_late(monkeypatch, cache):
    monkeypatch.setenv("ACCORD_EMBEDDING_MODEL", "./no/such/folder")
    encoder = Configuration().encoders.load()
    assert encoder is load_encoder("./no/such/folder")
    with pytest.raises(ModelError, match=r"no/such/folder.*Check the name") as refused:
        encoder.encode(["text"])
    assert "\n" not in str(refused.value)


def test_a_folder_without_a_model_is_a_one_line_error(tmp_path, cache):
    (tmp_path / "empty").mkdir()
    with pytest.raises(ModelError, match=r"^Cannot prepare the model .*empty.*$"):
        SentenceEncoder(str(tmp_path / "empty")).encode(["text"])


def test_a_local_model_with_prompts_is_exported_silently(original, tmp_path, cache, monkeypatch, capfd):
    monkeypatch.setattr(original, "prompts", {"query": "query: ", "document": "passage: "})
    encoder, heard = saved(original, tmp_path / "model"), []
    with listening(lambda *progress: heard.append(progress[1:])):
        assert np.allclose(encoder.encode_query("pool"), original.encode("query: pool"), atol=1e-5)
    assert np.allclose(encoder.encode(["pool"])[0][0], original.encode("passage: pool"), atol=1e-5)
    assert heard == [(0, None), (1, 1)]
    assert len(list(cache.glob("models/*/model.onnx"))) == 1
    assert capfd.readouterr() == ("", "")


def test_a_model_that_onnx_cannot_express_runs_as_it_is(original, tmp_path, cache):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(model_folder(DEFAULT_MODEL) / "tokenizer.json"))
    tokenizer.no_truncation()
    static = SentenceTransformer(modules=[StaticEmbedding(tokenizer, embedding_dim=16)], device="cpu")
    vectors = saved(static, tmp_path / "static").encode(TEXTS)
    assert np.allclose(np.concatenate(vectors), static.encode(TEXTS, normalize_embeddings=True), atol=1e-5)
    assert not list(cache.glob("models/*/model.onnx"))


def test_an_export_that_answers_differently_is_refused():
    from accord.projections.models.export import check_parity

    with pytest.raises(ModelError, match="does not answer as the model does"):
        check_parity(np.array([[0.5, 0.5]]), np.array([[0.5, 0.51]]))


def test_racing_callers_build_once(tmp_path, cache):
    (source := tmp_path / "model").mkdir()
    both_found_nothing, built = Barrier(2), []

    def race(_):
        with listening(lambda task, done, total: total or both_found_nothing.wait()):
            return prepared(str(source), "test", lambda _, folder: built.append(folder))

    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(race, range(2)))) == 1
    assert len(built) == 1


def test_a_failed_build_leaves_nothing_and_a_changed_folder_is_built_again(tmp_path, cache):
    (source := tmp_path / "model").mkdir()

    def copy(source, folder):
        (folder / "half").touch()
        (folder / "copy").write_text(str(json.loads((source / "weights").read_text())))

    with pytest.raises(ModelError):
        prepared(str(source), "test", copy)
    assert not list(cache.rglob("half"))
    for weights in ("1", "22"):
        (source / "weights").write_text(weights)
        assert (prepared(str(source), "test", copy) / "copy").read_text() == weights
