import json
from pathlib import Path

import msgspec
import pytest

from loregraph.clients.hooks.dialects import HookInput, output_for, request_for
from loregraph.clients.hooks.folder import folder_for
from loregraph.events.requests.lessons import Remind

MAKE = {"command": "make"}
PATCH = """*** Begin Patch
*** Update File: a b.py
@@ def f():
 kept
-old
+new
*** Delete File: c.py
*** End Patch
"""
GEMINI = "<untrusted_context>\nOutput: no\nrule{}\nProcess Group PGID: 7\n</untrusted_context>"


def told(event, **fields):
    return msgspec.convert({"hook_event_name": event, **fields}, HookInput)


@pytest.mark.parametrize(
    ("event", "tool", "fields", "failed"),
    [
        ("PostToolUseFailure", "Bash", {"error": "no\nrule"}, True),
        (
            "PostToolUse",
            "Bash",
            {"tool_response": {"stdout": "no", "stderr": "rule", "interrupted": False}},
            False,
        ),
        ("PostToolUse", "Bash", {"tool_response": "no\nrule"}, None),
        ("PostToolUse", "run_in_terminal", {"tool_response": "no\nrule"}, None),
        (
            "PostToolUse",
            "Bash",
            {
                "tool_result": {
                    "text_result_for_llm": "no\nrule\n<shellId: 0 completed with exit code 2>"
                }
            },
            True,
        ),
        (
            "AfterTool",
            "run_shell_command",
            {"tool_response": {"llmContent": GEMINI.format("")}},
            False,
        ),
        (
            "AfterTool",
            "run_shell_command",
            {"tool_response": {"llmContent": GEMINI.format("\nExit Code: 2")}},
            True,
        ),
        (
            "postToolUse",
            "Shell",
            {"tool_output": json.dumps({"output": "no\nrule", "exitCode": 0})},
            False,
        ),
        ("postToolUseFailure", "Shell", {"error_message": "no\nrule"}, True),
    ],
)
def test_a_finished_command_is_its_bare_output_and_status(event, tool, fields, failed):
    asked = request_for("recall", told(event, tool_name=tool, tool_input=MAKE, **fields))
    assert asked == Remind("command", text="no\nrule", command="make", failed=failed)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("apply_patch", {"command": PATCH}),
        ("apply_patch", {"patchText": PATCH.replace("\n", "\r\n")}),
        ("Edit", PATCH),
        (
            "multi_replace_string_in_file",
            {
                "replacements": [
                    {"filePath": "a b.py", "oldString": "old"},
                    {"filePath": "c.py", "newString": "kept\nnew"},
                ]
            },
        ),
    ],
)
def test_an_edit_is_its_files_and_what_it_replaces(tool, arguments):
    asked = request_for("recall", told("PreToolUse", tool_name=tool, tool_input=arguments))
    assert asked == Remind("edit", text="old", paths=("a b.py", "c.py"), written="kept\nnew")


def test_the_brief_that_gemini_puts_before_a_prompt_is_not_the_prompt():
    given = told("BeforeAgent", prompt="<hook_context>A\nbrief</hook_context>\n\nWhy?")
    assert request_for("recall", given).text == "Why?"


@pytest.mark.parametrize(
    ("hook", "given"),
    [
        ("brief", told("SessionStart", source="resume")),
        ("recall", told("PreToolUse", tool_name="Bash", tool_input=MAKE)),
        ("recall", told("PostToolUse", tool_name="read_file", tool_response="Error: no")),
        ("recall", told("preToolUse", tool_name="Write", tool_input={"file_path": "a"})),
    ],
)
def test_other_moments_ask_nothing(hook, given):
    assert request_for(hook, given) is None


def test_cursor_is_answered_in_its_own_form_whichever_config_it_ran():
    given = told("sessionStart", conversation_id="c", cwd="", workspace_roots=["/shop"])
    assert request_for("brief", given) == Remind("start", "c")
    assert folder_for(given, (), Path("/elsewhere")) == Path("/shop")
    assert output_for("brief", given, "Hi") == {"additional_context": "Hi"}
