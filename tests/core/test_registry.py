from dataclasses import make_dataclass
from typing import Literal

import pytest

from lcplug_core import Registry, UsageError
from lcplug_core.discovery import installed_plugins, providers
from lcplug_core.recipes.settings import build, parse_yaml
from made import PLUGINS

CLEAN = """\
pipelines:
  mine:
    extends: space
    detrenders:
      - median_highpass: {window_days: 1e1}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, *settings):
        (tmp_path / "my.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return Registry(tmp_path / "my.yaml", settings)

    return load


def test_the_index_knows_what_each_of_our_plugins_offers():
    """It is written at build time, so after a change to what is offered, install again."""
    for folder in PLUGINS:
        for kind, offers in installed_plugins()[folder.name].offers.items():
            assert {providers(kind)[offer.name][0] for offer in offers} == {folder.name}


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("# mine\n---\n\n" + CLEAN.replace("\n", "  \n\n")).encode(),
    ],
)
def test_extends_replaces_only_the_keys_given(load, saved):
    registry = load(saved)
    mine, space = registry.pipeline("mine"), registry.pipeline("space")
    assert mine.recipe()["detrenders"] == [{"median_highpass": {"window_days": 10.0}}]
    assert mine.feature_names == space.feature_names


def test_set_changes_one_value_and_leaves_the_parent_alone(load):
    registry = load(
        CLEAN,
        "pipelines.mine.classifier.blend.boosting.rounds=7",
        "pipelines.mine.features.periods.none=[quiet]",
    )
    assert registry.pipeline("mine").classifier.boosting.rounds == 7
    assert registry.pipeline("mine").component("features", "periods").none == ("quiet",)
    assert registry.pipeline("space").classifier.boosting.rounds != 7
    assert Registry().pipeline("space").classifier.boosting.rounds != 7


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ("pipelines", "piplines", 1, "did you mean 'pipelines'"),
        ("space", "spaec", 3, "did you mean 'space'"),
        ("space", "mine", 3, "circle"),
        ("detrenders", "Detrenders", 4, "did you mean 'detrenders'"),
        ("median_highpass", "median_hipass", 5, "did you mean 'median_highpass'"),
        ("window_days", "window", 5, "did you mean 'window_days'"),
        ("1e1", "wide", 5, "takes a number"),
        ("1e1", ".nan", 5, "takes a number"),
        ("1e1", "-1", 5, "must be positive"),
        ("1e1", "1,5", 5, "unknown key '5'"),
        ("1e1", "!!python/object/apply:os.getcwd []", 5, "takes a number"),
        ("    detrenders:", "    extends: space\n    detrenders:", 4, "duplicate key 'extends'"),
        ("    extends", "\textends", 3, "cannot start any token"),
        ("    detrenders:", "    features: [modes, modes]\n    detrenders:", 2, "two extractors"),
        ("pipelines:", "surveys:\n  tess: {model: spce}\npipelines:", 2, "did you mean 'space'"),
        ("pipelines:", "loaders:\n  tables: {product: {}}\npipelines:", 2, "'products'"),
    ],
)
def test_a_mistake_names_its_file_and_line(load, old, new, line, says):
    with pytest.raises(UsageError, match=rf"my\.yaml:{line}: .*{says}"):
        load(CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("setting", "says"),
    [
        ("pipelines.space", "SECTION.NAME.KEY=VALUE"),
        ("pipelines.spac.classifier=boosting", "did you mean 'space'"),
        ("pipelines.space.detrenders.set_asid.wild_sigmas=3", "did you mean 'set_aside'"),
        ("pipelines.space.detrenders.set_aside.wild_sigma=3", "did you mean 'wild_sigmas'"),
    ],
)
def test_a_wrong_setting_is_named(setting, says):
    with pytest.raises(UsageError, match=f"--set.*{says}"):
        Registry(settings=[setting])


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 50 + "]" * 50,
        "a: " + "[" * 900 + "]" * 900,
        "a: &a [*a]",
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
        "#" * 2_000_000,
    ],
    ids=["deep", "deeper", "circular", "multiplying", "large"],
)
def test_limits(load, text):
    with pytest.raises(UsageError, match="over the limit"):
        load(text)


def test_a_missing_plugin_is_named_only_when_it_is_needed(load, monkeypatch, cli):
    monkeypatch.delitem(installed_plugins(), "trees")
    registry = load(CLEAN)
    with pytest.raises(UsageError, match=r"pip install \./plugins/trees"):
        registry.pipeline("mine")
    assert "pip install ./plugins/trees" in cli("pipelines").out


def test_edits_of_one_registry_do_not_reach_the_next():
    before = Registry().recipe("space")
    expected = repr(before)
    before["features"].clear()
    Registry(settings=["pipelines.space.detrenders.split_at_gaps.gap_days=77"])
    assert repr(Registry().recipe("space")) == expected


def test_a_choice_among_numbers_keeps_its_type():
    kind = make_dataclass("Filter", [("order", Literal[1, 2])])
    assert (
        build(kind, parse_yaml("order: 2", ""), "filter")
        == build(kind, {"order": 2}, "")
        == kind(2)
    )


def test_a_surveys_model_may_be_in_the_home_folder(load, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (model := tmp_path / "m.lcmodel").touch()
    assert load("surveys: {tess: {model: ~/m.lcmodel}}").survey_models["tess"] == str(model)
