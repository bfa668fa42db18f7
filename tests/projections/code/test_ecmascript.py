"""Each project's first file must reach the definitions listed, and no others."""

import json
from functools import cache

import pytest

from loregraph.daemon.analysers.code.extract import extract
from loregraph.daemon.analysers.code.reader import key_for, language_for
from loregraph.projections.code.linking.linker import Linker

GO = "export function go() {}"
VIEW = "export default function View() {}"


@cache
def facts_of(path, text):
    facts = extract(text, language_for(key_for(path, "blob"), text.encode()))
    assert not facts.partly_parsed, path
    return facts


def read(files):
    return {
        path: facts_of(path, text if isinstance(text, str) else json.dumps(text))
        for path, text in files.items()
    }


def link(facts):
    linker = Linker()
    linker.update(facts)
    return linker


def reached(files, kinds=("calls",)):
    """What the first file reaches in others. It is relinked as each other comes and goes."""
    facts = read(files)
    first, linker = next(iter(facts)), link(facts)
    edges = linker.edges_from(first)
    for path in list(facts)[1:]:
        linker.update({path: None})
        rest = link({other: each for other, each in facts.items() if other != path})
        assert linker.edges_from(first) == rest.edges_from(first)
        linker.update({path: facts[path]})
        assert linker.edges_from(first) == edges
    return {
        f"{edge.target_path}:{edge.target}"
        for edge in edges
        if edge.kind in kinds and edge.confidence == "resolved" and edge.target_path != first
    }


def paths(aliases, **options):
    return {"compilerOptions": {"paths": aliases, **options}}


def kit(**fields):
    return {
        "package.json": {"workspaces": ["app", "libs/*"]},
        "libs/kit/package.json": {"name": "@x/kit", **fields},
    }


def vite(alias):
    return {
        "app/vite.config.ts": f"export default defineConfig({{ resolve: {{ alias: {alias} }} }})"
    }


SRC = paths({"@/*": ["src/*"]})
# What `app/src/main.ts` imports, the file that this means, and the files that say so.
IMPORTS = {
    "reference to a folder": ("@/a", "app/cfg/src/a.ts", {
        "app/tsconfig.json": {"files": [], "references": [{"path": "n.json"}, {"path": "./cfg"}]},
        "app/n.json": {**paths({"@/*": ["decoy/*"]}), "include": ["decoy"]},
        "app/cfg/tsconfig.json": {**SRC, "include": ["../src/**/*.ts"]},
    }),
    "left out of its project": ("@/a", "app/src/a.ts", {
        "app/tsconfig.json": {**SRC, "exclude": ["**/main.ts"]},
        "tsconfig.json": paths({"@/*": ["app/decoy/*"]}),
    }),
    "paths start at the file that has them": ("@/a", "src/a.ts", {
        "app/jsconfig.json": '{"extends": "../base", // c\n}', "base.json": SRC,
    }),
    "the last base wins": ("@/a", "app/src/a.ts", {
        "app/tsconfig.json": {"extends": ["./one.json", "./two.json", "./tsconfig.json"]},
        "app/one.json": paths({"@/*": ["decoy/*"]}), "app/two.json": SRC,
    }),
    "a base in a package": ("@/a", "app/src/a.ts", {
        "app/tsconfig.json": {"extends": "@x/kit/web"}, **kit(exports={"./web": "./w.json"}),
        "libs/kit/w.json": paths({"@/*": ["${configDir}/src/*"]}),
    }),
    "own baseUrl, inherited paths": ("@/a", "app/src/a.ts", {
        "app/tsconfig.json": {"extends": "@x/kit", "compilerOptions": {"baseUrl": "."}},
        **kit(), "libs/kit/tsconfig.json": SRC,
    }),
    "own paths replace inherited ones": ("@/a", None, {
        "app/tsconfig.json": {"extends": "../tsconfig.json", **paths({})},
        "tsconfig.json": paths({"@/*": ["app/decoy/*"]}),
    }),
    "the longest prefix": ("@/b/a", "app/src/a.ts", {
        "app/tsconfig.json": paths({"@/*/a": ["decoy/a"], "@/b/*": ["none/*", "src/*"]}),
    }),
    "baseUrl": ("b/a", "app/src/b/a/index.ts", {
        "app/tsconfig.json": {"compilerOptions": {"baseUrl": "src"}},
    }),
    "exports as text": ("@x/kit", "libs/kit/a.ts", kit(exports="./a.ts", main="decoy.ts")),
    "conditions": ("@x/kit", "libs/kit/a.js", kit(exports={
        "browser": "./decoy.ts", "require": "./decoy.ts", "node": {"import": ["./no.js", "./a.js"]},
    })),
    "a custom condition": ("@x/kit/b", "libs/kit/a.ts", {
        **kit(exports={"./b": {"@x/source": "./a.ts", "default": "./decoy.ts"}}),
        "tsconfig.json": {"compilerOptions": {"customConditions": ["@x/source"]}},
    }),
    "a blocked subpath": ("@x/kit/decoy", None, kit(exports={"./*": "./*.ts", "./dec*": None})),
    "a subpath that is not exported": ("@x/kit/decoy", None, kit(exports={".": "./a.ts"})),
    "built": ("@x/kit/f/a", "libs/kit/src/b/a.tsx", kit(exports={
        "./f/*": {"types": "./dist/types/b/*.d.ts", "import": "./dist/esm/b/*.mjs"},
    })),
    "built by outDir": ("@x/kit", "libs/kit/code/a.ts", {
        **kit(main="made/a.js"),
        "libs/kit/tsconfig.build.json": {"compilerOptions": {"outDir": "made", "rootDir": "code"}},
    }),
    "a namesake outside the workspace": ("@x/kit", "libs/kit/index.ts", {
        **kit(), "app/decoy/package.json": {"name": "@x/kit", "main": "a.ts"},
    }),
    "pnpm's workspace": ("react", None, {
        "pnpm-workspace.yaml": "packages:\n  - app/**\n  - '!**/decoy'",
        "app/decoy/package.json": {"name": "react", "main": "a.ts"},
    }),
    "a linked folder": ("other", "libs/kit/index.ts", {
        **kit(), "app/package.json": {"dependencies": {"other": "file:../libs/kit"}},
    }),
    "a workspace alias": ("other", "libs/kit/index.ts", {
        **kit(), "app/package.json": {"dependencies": {"other": "workspace:@x/kit@*"}},
    }),
    "its own name": ("app/a", "app/src/a.ts", {
        "app/package.json": {"name": "app", "exports": {"./*": "./src/*.js"}},
    }),
    "imports": ("#a", "app/src/a.ts", {
        "app/package.json": {"imports": {"#a": {"deno": "./decoy/a.ts", "node": "./dist/a.js"}}},
    }),
    "imports of a package": ("#a", "libs/kit/index.ts", {
        **kit(), "app/package.json": {"imports": {"#a": "@x/kit"}},
    }),
    "imports of another package's": ("#a", None, {
        "package.json": {"imports": {"#a": "./app/decoy/a.ts"}}, "app/package.json": {},
    }),
    "SvelteKit": ("$lib/a.svelte", "app/src/lib/a.svelte.ts", {
        "app/svelte.config.js": "export default {}",
        "app/tsconfig.json": {"extends": "./.svelte-kit/tsconfig.json"},
    }),
    "SvelteKit's own aliases": ("$b/a", "app/src/b/a.ts", {
        "app/svelte.config.js": "export default { kit: { alias: { $b: 'src/b' } } }",
    }),
    "Nuxt": ("~/a", "app/a.ts", {"app/nuxt.config.ts": "export default {}"}),
    "Nuxt's srcDir": ("@/a", "app/src/a.ts", {
        "app/nuxt.config.ts": "export default defineNuxtConfig({ srcDir: 'src/' })",
    }),
    "Nuxt's app folder": ("~/a", "app/a.ts", {"nuxt.config.ts": "", "app/app.vue": ""}),
    "Vite": ("@/a", "app/src/a.ts", vite(
        "{ '@': fileURLToPath(new URL('./src', import.meta.url)) }",
    )),
    "Vite's list": ("~/a", "app/src/a.ts", vite(
        "[{ find: /^~\\//, replacement: `${__dirname}/src/` }]",
    )),
    "webpack": ("b/a", "app/src/a.ts", {
        "app/package.json": {},
        "app/config/webpack.js": "const src = path.join(__dirname, '..', 'src');\n"
        "module.exports = { resolve: { alias: { b: src } } }",
    }),
    "webpack, assigned": ("@/a", "app/src/a.ts", {
        "app/next.config.js": "function f(config) { config.resolve.alias['@'] = resolve('src') }",
    }),
}  # fmt: skip


@pytest.mark.parametrize("case", IMPORTS)
def test_an_import_leads_where_its_tools_take_it(case):
    spelling, target, settings = IMPORTS[case]
    files = {"app/src/main.ts": f"import {{ go }} from '{spelling}'; go()", **settings}
    files |= dict.fromkeys(filter(None, ("app/decoy/a.ts", "libs/kit/decoy.ts", target)), GO)
    assert reached(files) == ({f"{target}:go"} if target else set())


@pytest.mark.parametrize(
    "exporting",
    [
        "export default memo(View)",
        "export default React.memo(forwardRef(View), null) as Thing",
        "export default connect(null, {})(View)",
        "const Fast = memo(View); export { Fast as default }",
        "export default Object.assign(View, { size: 1 })",
        "export default View satisfies Thing",
        "export default View.bind(null)",
        "module.exports = withRouter(View)",
        "function guard(Inner) { return () => <Inner /> }\nexport default guard(View)",
        "export default lazy(() => import('./view'))",
        "export default dynamic(async () => { return import(/* c */ './view') }, { ssr: false })",
        "export default lazy(() => import('./view').then((m) => ({ default: m.Named })))",
        "const Fast = lazy(async () => ({ default: (await import('./view')).Named }));"
        "export default Fast",
        "const load = () => import('./view'); export default lazy(load)",
        "export default lazy(() => retry(() => import('./view')))",
        "const Fast = View as Thing; export default Fast",
        "export default defineAsyncComponent({ loader: () => import('./view') })",
    ],
)
def test_a_call_reaches_what_is_wrapped(exporting):
    files = {
        "a.tsx": "import Page from './b'; const app = () => <Page />",
        "b.tsx": "import View from './view';\n" + exporting,
        "view.tsx": VIEW + "\nexport { View as Named }",
    }
    assert reached(files) - {"b.tsx:Fast"} == {"view.tsx:View"}


@pytest.mark.parametrize(
    ("exporting", "expected"),
    [
        ("export default memo(function Card() {})", "Card"),
        ("export default observer(class Card {})", "Card"),
        ("export default memo(() => null)", "default"),
        ("const Card = forwardRef(() => null); export default memo(Card)", "Card"),
        ("const Card: FC = () => null; export default Card", "Card"),
        ("const options = { a: 1 }; export default create(options)", ""),
    ],
)
def test_a_function_written_in_its_wrapper_is_called(exporting, expected):
    files = {"a.tsx": "import Page from './b'; <Page />", "b.tsx": exporting}
    assert reached(files) == {f"b.tsx:{name}" for name in expected.split()}


@pytest.mark.parametrize(
    ("exporting", "call"),
    [
        ("export const api = { go }", "api.go()"),
        ("export const api: Api = { run: go } as const", "api.run()"),
        ("export const api = Object.freeze({ a: { b: all.go } })", "api.a.b()"),
        ("export const api = { ...all, other() {} }", "api.go()"),
        ("export const api = { all, other: () => 1 }", "api.all.go()"),
        ("export const api = { 'go': memoize(go) }", "api.go()"),
        ("const inner = { go }; export const api = { ...inner }", "const { go: run } = api; run()"),
        ("export const api = {}; api.run = go", "api.run()"),
        ("export const api = Object.assign(() => 1, { go })", "api.go()"),
        ("export const api = <Api>{ go }", "api.go()"),
        ("export default { run: go }", "whole.run()"),
        ("module.exports = { api: { go } }", "api.go()"),
        ("module.exports = { ...require('./go') }", "whole.go()"),
        ("export const api = () => ({ go })", "api().go()"),
        ("export const api = store('a', () => { return { go } })", "const s = api(); s.go()"),
        ("export * from './private'; export * from './go'", "import { go } from './b'; go()"),
        ("", "import('./go').then((m) => m.go())"),
        ("", "import('./go').then(({ go }) => go())"),
        ("", "(await import('./go')).go()"),
    ],
)
@pytest.mark.parametrize("ending", ["ts", "js"])
def test_a_call_through_an_object_reaches_its_member(exporting, call, ending):
    files = {
        f"a.{ending}": "import whole, { api } from './b';\n" + call,
        "b.ts": "import { go } from './go'; import * as all from './go';\n" + exporting,
        "go.ts": GO,
        "private.ts": "function go() {}\nexport const other = 1",
    }
    assert reached(files) - {"b.ts:api"} == {"go.ts:go"}


@pytest.mark.parametrize(
    "text", ["const page = () => import('./b')", "import(/* c */ './b')", "require('./b')"]
)
def test_loading_a_module_imports_it(text):
    assert reached({"a.ts": text, "b.ts": GO}, ("imports",)) == {"b.ts:"}


@pytest.mark.parametrize(
    "text", ["const a = reactive(new Box()); a.go()", "const a = ref(new Box()); a.value.go()"]
)
def test_an_observed_instance_keeps_its_methods(text):
    files = {"a.ts": "import { Box } from './b';" + text, "b.ts": "export class Box { go() {} }"}
    assert reached(files) == {"b.ts:Box", "b.ts:Box.go"}


def test_a_function_that_may_be_replaced_is_still_called():
    text = "function f(a) { let stop = () => {}; if (a) { stop = a } stop() }"
    assert [edge.target for edge in link(read({"a.ts": text})).edges_from("a.ts")] == ["f.stop"]


def test_the_functions_of_an_object_are_symbols():
    files = {
        "a.ts": "import { api } from './b'; api.users.list(); api.stop()",
        "b.ts": "export const api = { users: { list: async () => 1 }, stop() {} } satisfies Api",
    }
    assert reached(files) == {"b.ts:api.users.list", "b.ts:api.stop"}


SCRIPT = (
    "<script setup lang='ts'>\nimport { go } from './go'\nimport MyRow from './Row.vue'\n</script>"
)


@pytest.mark.parametrize(
    ("ending", "markup", "expected"),
    [
        ("vue", "<p>{{ a < b ? go(1) : '}' }}</p>", "go.ts:go"),
        ("vue", '<p :a="{ b: c > go() }" class="x" />', "go.ts:go"),
        ("vue", '<input @click.stop="go">', "go.ts:go"),
        ("vue", '<p v-on:click="a = 1; go()" />', "go.ts:go"),
        ("vue", '<template v-for="(a, i) in go()"><my-row /></template>', "go.ts:go Row.vue:"),
        ("vue", '<p :a="go()" v-for="go in all">{{ go() }}</p><MyRow />', "Row.vue:"),
        ("vue", '<a #item="{ go }">{{ go() }}</a>', ""),
        ("vue", '<a v-for="go in all"><br></a>{{ go() }}', "go.ts:go"),
        ("vue", '<!-- {{ go() }} --><p title="go()">go()</p><p v-pre>{{ go() }}</p>', ""),
        ("svelte", "<p>it's {go({ a: '}' })}</p>", "go.ts:go"),
        ("svelte", '<p class="a {b ? "c" : go()}" {...rest} />', "go.ts:go"),
        ("svelte", "<MyRow on:click={() => go()} />", "go.ts:go Row.vue:"),
        ("svelte", "<p {go} />", "go.ts:go"),
        ("svelte", "<p use:go />", "go.ts:go"),
        ("svelte", "{#if a}b{:else if go()}c{:else}d{/if}", "go.ts:go"),
        ("svelte", "{#each go() as { a }, i (a.id)}{@const b = a}{@html b}{/each}", "go.ts:go"),
        ("svelte", "{#each all as go}{go()}{/each}{#await a then go}{go()}{/await}", ""),
        ("svelte", "{#snippet row(a: A)}{a}{/snippet}{@render row(go())}", "go.ts:go"),
    ],
)
def test_a_template_uses_what_its_script_imports(ending, markup, expected):
    markup = f"<template>{markup}</template>" if ending == "vue" else markup
    files = {f"A.{ending}": f"{markup}\n{SCRIPT}\n<style>p {{ a: go() }}</style>"}
    files |= {"go.ts": GO, "Row.vue": "<script>export default { props: [] }</script>"}
    assert reached(files, ("calls", "uses")) == set(expected.split())


def test_a_component_keeps_its_lines():
    text = "<template>\r\n<p\n:a='b(\n)'>\n{{ c() }}</p></template>\n<script>\n"
    text += "function c() {}\n</script>"
    facts = extract(text, "vue")
    assert [(symbol.name, symbol.first_line) for symbol in facts.symbols] == [("c", 7)]
    assert [(found.chain, found.line) for found in facts.references] == [("b", 3), ("c", 5)]


def test_a_template_and_this_reach_the_methods_of_a_component():
    text = """<template><p @click="open">{{ total }}</p></template>
        <script>export default defineComponent({
          computed: { total() {} }, mounted() { this.load() },
          methods: { open() {}, load() { open("a window") } },
        })</script>"""
    edges = link(read({"A.vue": text})).edges_from("A.vue")
    assert {(edge.source, edge.target) for edge in edges} == {
        ("", "default.open"),
        ("", "default.total"),
        ("default.mounted", "default.load"),
    }


def test_a_template_in_another_language_is_owned_up_to():
    assert extract("<template lang='pug'>\np {{ go() }}\n</template>", "vue").partly_parsed


def test_nuxt_supplies_composables_and_components():
    files = {
        "pages/a.vue": "<template><BaseButton /><lazy-the-bar /></template><script>go()</script>",
        "composables/go.ts": GO,
        "server/utils/go.ts": GO,
        "components/base/Button.vue": "",
        "components/TheBar.vue": "",
    }
    assert reached(files) == set()
    expected = {"composables/go.ts:go", "components/base/Button.vue:", "components/TheBar.vue:"}
    assert reached(files | {"nuxt.config.ts": ""}) == expected
