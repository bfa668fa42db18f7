import pytest

from loregraph.daemon.settings import LlmSettings, ProviderSettings, Settings, Team, load_settings
from loregraph.daemon.settings_reader import read_settings


@pytest.fixture
def read(tmp_path):
    def reading(text, kind=Settings):
        (tmp_path / "a.toml").write_text(text)
        settings, problems = read_settings(tmp_path / "a.toml", "a.toml", kind)
        return settings, [problem.message for problem in problems]

    return reading


def test_keys_choices_numbers_and_switches_may_be_spelled_loosely(read):
    text = (
        'Watch = " POLL"\nrescan-seconds = " 1_000 "\nweb_search = "Yes"\nembeddings = 0\n'
        '[LLM]\nMax-Calls = "7"\n[LLM.Groq]\nModel = 4\n'
    )
    llm = LlmSettings(max_calls=7, groq=ProviderSettings(model="4"))
    meant = Settings(watch="poll", rescan_seconds=1000, web_search=True, embeddings=False, llm=llm)
    assert read(text) == (meant, [])
    assert read('exclude = "old/"', Team) == (Team(exclude=("old/",)), [])


def test_a_number_too_long_to_spell_is_a_problem_and_no_crash(read):
    team, [problem] = read("team = 0x" + "f" * 5000, Team)
    assert (team, problem.startswith("`team` is ignored")) == (Team(), True)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("agent_transcripts = false", "`agent_transcripts` is off: Expected `array`"),
        ("agent_transcripts = none", "`agent_transcripts` is off: line 1 is not TOML"),
        ('version = 2\nwatch = "poll"', "Not read: its `version` is not the number 1"),
        ("agent_transcripts = []\n[llm", "Not read"),
        ("agent_transcripts: []", "Not read"),
        ("agent_transcript = []", "`agent_transcript` is ignored: there is no such setting here."),
        ("[chats]\nread = false", "`chats` is ignored"),
        ("[llm]\nagent_transcripts = []", "`llm` is ignored"),
        ("[llm.groq]\nmodel = x\nagents_transcripts = []", "`llm` is ignored"),
        ("[[org]]\nagent_transcripts = []", "`org` is ignored"),
        ('agent_transcripts = ["codex"]\n[llm]\nAgent-Transcripts = []', "`llm` is ignored"),
    ],
)
def test_a_mistake_never_switches_the_agents_chats_on(read, text, said):
    settings, [problem] = read(text)
    assert (settings, problem.startswith(said)) == (Settings(agent_transcripts=()), True)
    assert "`agent_transcripts` is off" in problem and "`loregraph daemon stop`" in problem


def test_a_clear_choice_of_chats_outlasts_another_mistake(read):
    settings, [problem] = read('agent_transcripts = ["codex"]\ncolour = 1')
    assert settings.agent_transcripts == ("codex",)
    assert problem == "`colour` is ignored: there is no such setting here."


def test_a_broken_link_to_the_settings_is_not_their_absence(personal_settings):
    assert load_settings() == (Settings(), [])
    personal_settings.symlink_to("unmounted/config.toml")
    assert load_settings()[0].agent_transcripts == ()


def test_a_list_loses_only_its_bad_items(read):
    settings, [problem] = read('agent_transcripts = ["Claude", "clippy"]')
    assert settings.agent_transcripts == ("claude",)
    assert problem.startswith("Item 2 of `agent_transcripts` is ignored: Expected 'claude' or")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("rescan_seconds = nan", "`rescan_seconds` is ignored: Expected `float` >= 0.1."),
        ('embeddings = "maybe"', "`embeddings` is ignored: Expected `bool`, got `str`."),
        ("watch = poll", "`watch` is ignored: line 1 is not TOML"),
        ("llm = 1", "`llm` is ignored: Expected `object`, got `int`."),
        ('[llm]\nmax_calls = 1\nproviders = ["groq", "x"]', "`llm` is ignored: `providers`: "),
        ('[llm.groq]\nbase_url = "http://a:secret/"', "`llm` is ignored: `groq.base_url`: "),
        ('[org]\ntoken = "secret"', "`org` is ignored: Object missing required field `servers`."),
        ("[org]\nservers = []", "`org` is ignored: `servers`: Expected `array` of length >= 1."),
        ('[org]\nservers = ["nats://secret@a"]', "`org` is ignored: `servers`: "),
    ],
)
def test_a_mistake_is_named_without_its_value_and_the_default_applies(read, text, said):
    settings, [problem] = read(text)
    assert settings == Settings()
    assert problem.startswith(said) and "secret" not in problem
