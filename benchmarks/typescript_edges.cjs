// Write what the TypeScript compiler says of a project, as the oracle of edge_scores.py.
//
//   npm install --prefix tools typescript@5.9 @vue/language-core@2.2 @volar/typescript@2.4
//   NODE_PATH=tools/node_modules node benchmarks/typescript_edges.cjs CHECKOUT [FOLDER] > oracle.json
//
// Each tsconfig in FOLDER is compiled, deepest first, and a file is read in the first that lists it.
// Vue's language tools turn components into TypeScript, as in vue-tsc. The checkout's node_modules
// must hold at least the links to its own workspace packages, and `vue` if it uses that.
//
// A name refers to what it is declared as, to what that declaration merely passes on (an import,
// `a = b`, `{ a }`, `{ a } = b`), and, where it is called, to the function whose signature is used.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");
const vue = require("@vue/language-core");
const { proxyCreateProgram } = require("@volar/typescript/lib/node/proxyCreateProgram");

const root = fs.realpathSync(process.argv[2]);
const listed = execFileSync("git", ["ls-files", "-z"], { cwd: root, maxBuffer: 1 << 28 });
const tracked = new Set(listed.toString().split("\0"));
const relative = (file) => path.relative(root, file);
const oracle = { tool: `typescript ${ts.version}`, files: [], imports: [], references: [] };
const libraries = new Map();

function compile(config, parsed) {
  const host = ts.createCompilerHost(parsed.options, true);
  const read = host.getSourceFile;
  host.getSourceFile = (file, ...rest) => {
    if (!file.includes("/typescript/lib/")) return read(file, ...rest);
    if (!libraries.has(file)) libraries.set(file, read(file, ...rest));
    return libraries.get(file);
  };
  const input = { rootNames: parsed.fileNames, options: parsed.options, host };
  if (!parsed.fileNames.some((file) => file.endsWith(".vue"))) {
    return { program: ts.createProgram(input) };
  }
  let language;
  const { vueOptions } = vue.createParsedCommandLine(ts, ts.sys, config);
  const create = proxyCreateProgram(ts, ts.createProgram, () => ({
    languagePlugins: [vue.createVueLanguagePlugin(ts, parsed.options, vueOptions, (id) => id)],
    setup: (made) => (language = made),
  }));
  input.options.allowNonTsExtensions = true;
  return { program: create(input), language };
}

// The line in the file as it was written, or 0 for code that Vue's tools added.
function lineOf(node, language) {
  const file = node.getSourceFile();
  let position = node.getStart();
  const script = file.fileName.endsWith(".vue") && language?.scripts.get(file.fileName);
  if (script) {
    const { languagePlugin, root: code } = script.generated;
    const map = language.maps.get(languagePlugin.typescript.getServiceScript(code).code, script);
    const [found] = map.toSourceLocation(position - script.snapshot.getLength());
    if (!found) return 0;
    position = found[0];
  }
  return file.getLineAndCharacterOfPosition(position).line + 1;
}

function bare(node) {
  const isCast = (at) =>
    ts.isAsExpression(at) || ts.isSatisfiesExpression(at) || ts.isParenthesizedExpression(at);
  while (node && isCast(node)) node = node.expression;
  return node;
}

function collect(checker, symbol, found) {
  for (const declaration of symbol?.declarations ?? []) {
    if (found.has(declaration)) continue;
    found.add(declaration);
    const value = bare(ts.isExportAssignment(declaration) ? declaration.expression : declaration.initializer);
    if (symbol.flags & ts.SymbolFlags.Alias) {
      collect(checker, checker.getImmediateAliasedSymbol(symbol), found);
    } else if (ts.isShorthandPropertyAssignment(declaration)) {
      collect(checker, checker.getShorthandAssignmentValueSymbol(declaration), found);
    } else if (ts.isBindingElement(declaration)) {
      const name = (declaration.propertyName ?? declaration.name).getText();
      collect(checker, checker.getTypeAtLocation(declaration.parent).getProperty(name), found);
    } else if (value && (ts.isIdentifier(value) || ts.isPropertyAccessExpression(value))) {
      collect(checker, checker.getSymbolAtLocation(value), found);
    }
  }
}

// The call, construction or tag of which `name` is the callee.
function callOf(name) {
  const isMember = ts.isPropertyAccessExpression(name.parent) && name.parent.name === name;
  const callee = isMember ? name.parent : name;
  const call = callee.parent;
  const isCallee = [call.expression, call.tag, call.tagName].includes(callee);
  return isCallee && ts.isCallLikeExpression(call) ? call : undefined;
}

// The node that names a declaration. A nameless function goes by what it is assigned to.
function named(declaration) {
  if (ts.isConstructorDeclaration(declaration)) return named(declaration.parent);
  const name = ts.getNameOfDeclaration(declaration);
  if (name?.text) return [name, name.text];
  const isDefault =
    ts.isExportAssignment(declaration) ||
    ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Default;
  return isDefault ? [declaration, "default"] : [];
}

function read(file, checker, language) {
  const here = relative(file.fileName);
  const visit = (node) => {
    const isName = ts.isIdentifier(node) || ts.isPrivateIdentifier(node);
    const isSelf = [ts.SyntaxKind.SuperKeyword, ts.SyntaxKind.ThisKeyword].includes(node.kind);
    const line = (isName || isSelf || ts.isStringLiteralLike(node)) && lineOf(node, language);
    if (line && ts.isStringLiteralLike(node)) {
      const isLoaded = ts.isCallExpression(node.parent) || ts.isImportTypeNode(node.parent.parent);
      if (node.parent.moduleSpecifier === node || isLoaded) {
        const module = checker.getSymbolAtLocation(node)?.declarations?.find(ts.isSourceFile);
        const target = module && relative(module.fileName);
        if (tracked.has(target) && !target.endsWith(".json")) {
          oracle.imports.push({ path: here, line, targets: [target] });
        }
      }
    } else if (line) {
      const found = new Set();
      const call = callOf(node);
      collect(checker, checker.getSymbolAtLocation(node), found);
      const signature = call && found.size && checker.getResolvedSignature(call)?.declaration;
      if (signature) found.add(signature);
      for (const declaration of found) {
        const target = relative(declaration.getSourceFile()?.fileName ?? root);
        const [at, name] = tracked.has(target) ? named(declaration) : [];
        const targetLine = at && at !== node && lineOf(at, language);
        if (targetLine) {
          const place = { target_path: target, target_line: targetLine, name };
          oracle.references.push({ path: here, line, ...place, call: Boolean(call) });
        }
      }
    }
    ts.forEachChild(node, visit);
  };
  visit(file);
  oracle.files.push(here);
}

const depth = (file) => file.split("/").length * 2 + file.endsWith("/tsconfig.json");
const configs = [...tracked].filter(
  (file) => file.startsWith(process.argv[3] ?? "") && /(^|\/)tsconfig(\.[^/]*)?\.json$/.test(file),
);
const done = new Set();
const component = { extension: "vue", isMixedContent: true, scriptKind: ts.ScriptKind.Deferred };
for (const name of configs.sort((a, b) => depth("/" + b) - depth("/" + a))) {
  const config = path.join(root, name);
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
  const parsed = ts.getParsedCommandLineOfConfigFile(config, {}, host, undefined, undefined, [component]);
  const files = (parsed?.fileNames ?? []).filter(
    (file) => tracked.has(relative(file)) && !done.has(file) && !file.endsWith(".json"),
  );
  if (!files.length) continue;
  const { program, language } = compile(config, parsed);
  for (const file of files) {
    done.add(file);
    const source = program.getSourceFile(file);
    if (source) read(source, program.getTypeChecker(), language);
  }
}
process.stdout.write(JSON.stringify(oracle));
