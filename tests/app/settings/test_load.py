import json
import pickle
import traceback
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from platewatch.app.errors import UsageError
from platewatch.app.settings.load import load_settings
from platewatch.app.settings.root import Settings

SECRET = "marker-8c1f-secret"
reusing_fixtures = settings(suppress_health_check=list(HealthCheck))


@pytest.fixture
def from_file(tmp_path):
    def load(text, **options):
        (tmp_path / "settings.toml").write_text(text, "utf-8", newline="")
        return load_settings(tmp_path / "settings.toml", **options)

    return load


def maybe(values):
    return st.none() | values


@reusing_fixtures
@given(
    file=maybe(st.integers(1, 9)),
    variable=maybe(st.integers(1, 9)),
    option=maybe(st.integers(1, 9)),
)
def test_an_option_overrules_a_variable_which_overrules_the_file(from_file, file, variable, option):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLATEWATCH_WORKERS", str(variable or ""))
        loaded = from_file(f"workers = {file}" if file else "", workers=option)
    assert loaded.workers == (option or variable or file or Settings().workers)


@pytest.mark.parametrize("name", ["PLATEWATCH_REGIONS", "PLATEWATCH_REGION"])
@pytest.mark.parametrize("value", ["ru,ua", " ru, ua ", '["ru", "ua"]'])
def test_a_list_in_a_variable_is_json_or_has_commas(from_file, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert from_file('region = "us"').regions == ("ru", "ua")


def test_a_variable_adds_to_a_table_of_the_file(from_file, monkeypatch):
    monkeypatch.setenv("PLATEWATCH_MQTT__PASSWORD", "12345")
    mqtt = from_file('[mqtt]\nurl = "mqtt://127.0.0.1"').mqtt
    assert (mqtt.url.get_secret_value().host, mqtt.password.get_secret_value()) == (
        "127.0.0.1",
        "12345",
    )


def test_a_file_saved_by_notepad_loads(from_file):
    assert from_file("\ufeff# Settings\r\n\r\nWorkers = 3\r\n").workers == 3


def test_a_choice_may_be_written_in_any_case(from_file):
    assert from_file('engine = "Classic"').engine == "classic"


def test_a_home_folder_is_expanded(from_file):
    assert from_file('model_dir = "~/models"').model_dir == Path.home() / "models"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wrokers = 2", "unknown setting 'wrokers': did you mean 'workers'"),
        ('[mqtt]\nurl = "mqtt://127.0.0.1"\nworkers = 2', "'workers' goes above the first"),
        ("workers = 0", "'workers': Input should be greater than or equal to 1"),
        ("min_confidence = nan", "'min_confidence'"),
        ('regions = ["atlantis"]', "unknown region 'atlantis'"),
        ('formats.site = ["##*"]', "plate pattern '##\\*'"),
        ("engine = classic", "not valid TOML.*line 1"),
    ],
)
def test_a_wrong_setting_is_named(from_file, text, message):
    with pytest.raises(UsageError, match=message):
        from_file(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"gone\.toml: No such file"):
        load_settings(tmp_path / "gone.toml")


@pytest.mark.parametrize(
    ("typed", "meant"), [("TOKN", "TOKEN"), ("MQTT_URL", "MQTT__URL"), ("DATABASE_URL", "DATABASE")]
)
def test_a_misspelt_variable_is_refused(monkeypatch, typed, meant):
    monkeypatch.setenv(f"PLATEWATCH_{typed}", SECRET)
    with pytest.raises(UsageError, match=f"did you mean PLATEWATCH_{meant}\\?"):
        load_settings()


def test_variables_of_other_programs_do_not_stop_the_service(monkeypatch, caplog):
    monkeypatch.setenv("PLATEWATCH_SERVICE_HOST", "127.0.0.2")
    monkeypatch.setenv("PLATEWATCH_TEST_DATA", "photos")
    assert load_settings() == Settings()
    assert caplog.messages == ["PLATEWATCH_SERVICE_HOST is no setting, and is ignored"]


def test_settings_can_be_sent_to_another_process(from_file):
    loaded = from_file('webhooks = [{url = "http://127.0.0.1/hook"}]')
    assert pickle.loads(pickle.dumps(loaded)) == loaded


secrets = st.sampled_from(["http", "rtsp", "mqtt", "postgresql", "x"]).flatmap(
    lambda scheme: st.sampled_from(["127.0.0.1", "127.0.0.1:port", "[", ""]).map(
        lambda host: f"{scheme}://user:{SECRET}@{host}/a"
    )
)
nested_keys = st.sampled_from(["url", "source", "secret", "password", "headers", "other"])
values = st.recursive(
    secrets | st.booleans() | st.integers() | st.floats() | st.text('ab,[{"~ é', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(nested_keys, inner, max_size=2),
    max_leaves=4,
)
SECRET_KEYS = ["token", "read_token", "database", "cameras", "webhooks", "mqtt"]


def outcome(load):
    """All that loading could show: the settings as printed, or the error with its causes."""
    try:
        return repr(load())
    except UsageError as error:
        assert "\n" not in str(error)
        return "".join(traceback.format_exception(error))


@settings(max_examples=200)
@given(key=st.sampled_from(sorted(Settings.model_fields)), value=values)
def test_any_value_loads_or_gets_one_line(key, value):
    assert outcome(lambda: load_settings(**{key: value}))


@settings(max_examples=200)
@given(key=st.sampled_from(SECRET_KEYS), value=values)
def test_no_variable_shows_its_secret(key, value):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            f"PLATEWATCH_{key.upper()}", value if isinstance(value, str) else json.dumps(value)
        )
        assert SECRET not in outcome(load_settings)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (r'data_dir = "C:\Users\x"', "line 1: put a value with a backslash in single quotes"),
        (r'data_dir = "D:\temp\new"', "single quotes"),
        (r'model_dir = ".\trained"', "single quotes"),
        (r'token = "a\qb"', "single quotes"),
        ('[cameras]\nname = "gate"\nsource = "a.mp4"', r"\[\[cameras\]\]"),
        ('[webhooks]\nname = "a"\n[webhooks]\nname = "b"', r"\[\[webhooks\]\]"),
        ('[[mqtt]]\nurl = "mqtt://127.0.0.1"', r"\[mqtt\], in single brackets"),
    ],
)
def test_a_slip_in_toml_is_answered_with_what_to_write(from_file, text, advice):
    with pytest.raises(UsageError, match=advice):
        from_file(text)


@pytest.mark.parametrize("value", [r"'D:\temp\new'", r'"D:\\temp\\new"'])
def test_a_windows_path_that_is_written_rightly_is_kept(from_file, value):
    assert str(from_file(f"data_dir = {value}").data_dir) == r"D:\temp\new"
