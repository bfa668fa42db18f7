"""The table of languages. It is plain data, so importing it loads no grammar."""

import re
from collections.abc import Mapping
from typing import NamedTuple

# Raise this whenever the same text would give other facts, so that stored facts are made again.
ANALYSER_VERSION = 5


class Language(NamedTuple):
    # Endings, which start with a dot, and whole file names.
    files: str
    # Node type to recipe. chains.py describes recipes, and has those that all grammars share.
    shapes: Mapping[str, str]
    # Names for the enclosing type, to the step that leads from the type to what they mean.
    selves: Mapping[str, str] = {}
    interpreters: str = ""
    # The grammar's module and function, if not `tree_sitter_<language>.language`.
    grammar: str = ""
    # Files in queries/, joined in this order, if not `<language>.scm` alone.
    queries: tuple[str, ...] = ()
    # A bare name in a method may be a member of its class.
    implicit_self: bool = False
    # Assigning to a name makes it local to the whole function.
    assignment_declares: bool = False
    # Functions may share a name and differ in their parameters.
    overloads: bool = False
    # A name that the file neither defines nor imports can still be the project's.
    open_names: bool = True
    # A variable does not hide a method of its name.
    separate_methods: bool = False
    # A pattern for text that the grammar cannot parse and the facts do not need.
    ignored: bytes = b""
    # A pattern, and the language of a file that holds it, whatever its ending says.
    disguise: tuple[str, str] | None = None
    # JavaScript or a dialect of it, which script_walk.py reads.
    is_script: bool = False
    # Markup with scripts in it, which components.py rewrites as one script.
    is_component: bool = False
    # Node type to a child, a pattern for that child's first and last byte, and the recipe then.
    variants: Mapping[str, tuple[str, bytes, str]] = {}
    # A pattern for spaces at which the grammar misses a semicolon that the language implies.
    semicolons: bytes = b""
    # Members can be added to any type, even a literal's.
    extensions: bool = False


_JAVASCRIPT = Language(
    ".js .jsx .mjs .cjs",
    {
        "member_expression": "object .property",
        "new_expression": "constructor !",
        "subscript_expression": "object []",
        "non_null_expression": "0",
        "satisfies_expression": "0",
        "as_expression": ":-1",
        "shorthand_property_identifier": "name",
    },
    {"this": "!", "super": "^"},
    interpreters="node nodejs",
    queries=("dynamic_import", "javascript", "ecmascript", "jsx"),
    open_names=False,
    is_script=True,
)
_C_SHAPES = {
    "field_expression": "argument .field",
    "subscript_expression": "argument []",
    "pointer_expression": "argument",
    "cast_expression": ":type",
    "new_expression": ":type",
    "qualified_identifier": "path",
    "template_function": "path",
    "template_type": "path",
}
# Macros that stand for attributes: `class API Name`, `API int f();` and `int x GUARDED_BY(m);`.
_C_ATTRIBUTES = (
    rb"(?m)(?<=class )[A-Z_]{3,40}(?= \w+ (?:final|[:{]))|^[A-Z_]{1,40}_(?:EXPORT|API)(?= )"
    rb"|(?<= )[A-Z_]{0,20}(?:GUARDED_BY|LOCKS_[A-Z]{1,20})\([^()\n]{0,80}\)(?= ?[;{=])"
)

LANGUAGES: Mapping[str, Language] = {
    "python": Language(
        ".py .pyi .pyw",
        {
            "attribute": "object .attribute",
            "call": "function ()",
            "subscript": "value []",
            "await": "0",
            "boolean_operator": "left",
            "conditional_expression": "0",
            "assignment": "right",
        },
        {"self": "!", "cls": "", "super": "^", "Self": ""},
        interpreters="python pypy",
        assignment_declares=True,
        open_names=False,
    ),
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT._replace(
        files=".ts .mts .cts",
        interpreters="ts-node tsx deno bun",
        grammar="tree_sitter_typescript.language_typescript",
        queries=("dynamic_import", "typescript", "ecmascript"),
    ),
    "tsx": _JAVASCRIPT._replace(
        files=".tsx",
        interpreters="",
        grammar="tree_sitter_typescript.language_tsx",
        queries=("dynamic_import", "typescript", "ecmascript", "jsx"),
    ),
    "vue": Language(".vue", {}, is_component=True),
    "svelte": Language(".svelte", {}, is_component=True),
    "go": Language(
        ".go",
        {
            "selector_expression": "operand .field",
            "index_expression": "operand []",
            "unary_expression": "operand",
            "composite_literal": ":type",
            "type_assertion_expression": ":type",
        },
    ),
    "rust": Language(
        ".rs",
        {
            "field_expression": "value .field",
            "generic_function": "function",
            "index_expression": "0 []",
            "reference_expression": "value",
            "try_expression": "0",
            "unary_expression": "0",
            "struct_expression": ":name",
            "scoped_identifier": "path",
            "self": "name",
        },
        {"self": "!", "Self": ""},
    ),
    "java": Language(
        ".java",
        {
            "field_access": "object .field",
            "method_invocation": "object .name ()",
            "method_reference": "0 .-1",
            "array_access": "array []",
            "object_creation_expression": ":type",
            "cast_expression": ":type",
            "generic_type": "path",
            "scoped_type_identifier": "path",
        },
        {"this": "!", "super": "^"},
        implicit_self=True,
        overloads=True,
        separate_methods=True,
    ),
    "kotlin": Language(
        ".kt .kts",
        {
            "call_expression": "0 ()",
            "navigation_expression": "0 .-1",
            "index_expression": "0 []",
            "unary_expression": "argument",
            "as_expression": ":right",
            "this_expression": "name",
            "super_expression": "name",
        },
        {"this": "!", "super": "^"},
        implicit_self=True,
        overloads=True,
        separate_methods=True,
        # `f(x) { }` is one call.
        variants={"call_expression": ("0", rb".\)", "0")},
        semicolons=rb"(?m)(?<=[^\s{;,]) (?=\}(?: \})*\r?$)",
        extensions=True,
    ),
    "swift": Language(
        ".swift",
        {
            "call_expression": "0 ()",
            "navigation_expression": "target .suffix/suffix",
            "constructor_expression": ":constructed_type",
            "user_type": "path",
            "as_expression": ":-1",
            "tuple_expression": "0",
            "try_expression": "expr",
            "await_expression": "expr",
            "postfix_expression": "target",
            "prefix_expression": "target",
            "simple_identifier": "name",
            "self_expression": "name",
            "super_expression": "name",
            # The grammar reads `a + f(x)` as a call of `a + f`.
            "additive_expression": "rhs",
            "multiplicative_expression": "rhs",
        },
        {"self": "!", "Self": "", "super": "^"},
        interpreters="swift",
        implicit_self=True,
        overloads=True,
        variants={
            "call_expression": ("-1", rb"\[\]", "0 []"),
            # `.make()` is a member of whichever type is expected there.
            "prefix_expression": ("", rb"\..", "none ? .target"),
        },
        extensions=True,
    ),
    "c": Language(
        ".c .h",
        _C_SHAPES,
        ignored=_C_ATTRIBUTES,
        disguise=(r"(?m)^[ \t]{0,8}(?:namespace [\w:]* ?\{|class \w|template ?<|public:)", "cpp"),
    ),
    "cpp": Language(
        ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tpp",
        _C_SHAPES,
        {"this": "!"},
        queries=("cpp", "c"),
        implicit_self=True,
        overloads=True,
        ignored=_C_ATTRIBUTES,
    ),
    "csharp": Language(
        ".cs",
        {
            "member_access_expression": "expression .name",
            "conditional_access_expression": "condition .-1/function/name ()",
            "invocation_expression": "function ()",
            "element_access_expression": "expression []",
            "postfix_unary_expression": "0",
            "object_creation_expression": ":type",
            "cast_expression": ":type",
            "as_expression": ":right",
            "generic_name": "path",
            "qualified_name": "path",
            "base": "name",
        },
        {"this": "!", "base": "^"},
        grammar="tree_sitter_c_sharp.language",
        implicit_self=True,
        overloads=True,
    ),
    "ruby": Language(
        ".rb .rake .gemspec .ru rakefile gemfile",
        {
            "call": "receiver .method ()",
            "parenthesized_statements": "-1",
            "operator_assignment": "right",
            "scope_resolution": "path",
            "constant": "name",
            "instance_variable": "name",
            "self": "name",
        },
        {"self": "!"},
        interpreters="ruby",
        implicit_self=True,
    ),
    "php": Language(
        ".php .phtml",
        {
            "member_access_expression": "object .name",
            "nullsafe_member_access_expression": "object .name",
            "member_call_expression": "object .name ()",
            "nullsafe_member_call_expression": "object .name ()",
            "scoped_call_expression": "scope .name ()",
            "function_call_expression": "function ()",
            "object_creation_expression": "0 !",
            "clone_expression": "0",
            "qualified_name": "path",
            "name": "name",
            "variable_name": "name",
            "relative_scope": "name",
        },
        {"$this": "!", "self": "", "static": "", "parent": "^"},
        interpreters="php",
        grammar="tree_sitter_php.language_php",
    ),
    "bash": Language(
        ".sh .bash .bashrc .bash_profile", {"word": "name"}, interpreters="sh bash dash ksh"
    ),
}

MANIFESTS: frozenset[str] = frozenset(
    {
        "go.mod",
        "go.work",
        "tsconfig.json",
        "package.json",
        "pnpm-workspace.yaml",
        "cargo.toml",
        "pyproject.toml",
        "setup.cfg",
    }
)

# Its cells are in one of the languages above.
NOTEBOOK = "notebook"

_BY_FILE = {file: name for name, row in LANGUAGES.items() for file in row.files.split()}
_BY_FILE |= {name: name for name in MANIFESTS}
_BY_FILE |= dict.fromkeys(("pytest.ini", ".pytest.ini", "tox.ini"), "setup.cfg")
_BY_FILE |= dict.fromkeys(("pytest.toml", ".pytest.toml"), "pyproject.toml")
_BY_FILE[".ipynb"] = NOTEBOOK
_BY_INTERPRETER = {
    program: name for name, row in LANGUAGES.items() for program in row.interpreters.split()
}
_TSCONFIG_NAME = re.compile(r"(?:.*\.)?[jt]sconfig(?:[.-].*)?\.json")
# A configuration that others extend may have any name.
_TSCONFIG_TEXT = re.compile(rb'"compilerOptions"\s*:|"extends"\s*:[\s[]*"[^"]*\.json"')
_SHEBANG = re.compile(rb"#![ \t]*(?:\S*/)?(?:env[ \t]+(?:-\S+[ \t]+|\w+=\S*[ \t]+)*)?([a-z-]+)")


def language_of(path: str, head: bytes = b"") -> str | None:
    """Return the language of the file at `path`, whose first bytes are `head`."""
    name = path.rpartition("/")[2].lower()
    _, dot, ending = name.rpartition(".")
    language = _BY_FILE.get(name) or (_BY_FILE.get(dot + ending) if dot else None)
    is_json = language is None and ending == "json"
    if is_json and (_TSCONFIG_NAME.fullmatch(name) or _TSCONFIG_TEXT.search(head[:1000])):
        return "tsconfig.json"
    if language is None and (shebang := _SHEBANG.match(head[:200])):
        return _BY_INTERPRETER.get(shebang[1].decode())
    return language
