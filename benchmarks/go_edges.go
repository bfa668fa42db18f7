// Write what Go's type checker says of a checkout's references, for edge_scores.py.
//
//	go run benchmarks/go_edges.go path/to/checkout > oracle.json
//
// A module's imports lead into itself and into the folders that its go.mod replaces others with.
// Nothing is downloaded, so what comes from another dependency has no type. Files count as they
// would in a build for this machine. Generated files are not listed as importers.
package main

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

type entry = map[string]any

var (
	root       string
	positions  = token.NewFileSet()
	standard   = importer.ForCompiler(positions, "source", nil)
	parsed     = map[string]*ast.File{}
	files      = []string{}
	imports    = []entry{}
	references = []entry{}
)

// A module's view of the packages. `tested` stands in for one of them in its external tests.
type module struct {
	folders map[string]string
	checked map[string]*types.Package
	tested  *types.Package
}

func readModule(folder string) (name string, found module) {
	var file struct {
		Module  struct{ Path string }
		Replace []struct {
			Old, New struct{ Path, Version string }
		}
	}
	must(0, json.Unmarshal(run(folder, "go", "mod", "edit", "-json"), &file))
	folders := map[string]string{file.Module.Path: folder}
	for _, each := range file.Replace {
		if each.New.Version == "" {
			folders[each.Old.Path] = filepath.Join(folder, each.New.Path)
		}
	}
	return file.Module.Path, module{folders, map[string]*types.Package{}, nil}
}

// The package of the checkout that has this import path, or nil.
func (m *module) find(path string) *build.Package {
	for name := path; name != "."; name = filepath.Dir(name) {
		if home, isKnown := m.folders[name]; isKnown {
			folder := filepath.Join(home, path[len(name):])
			if found, err := build.ImportDir(folder, 0); err == nil && homeOf(folder) == home {
				return found
			}
		}
	}
	return nil
}

func homeOf(folder string) string {
	if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil || len(folder) <= len(root) {
		return folder
	}
	return homeOf(filepath.Dir(folder))
}

func (m *module) Import(path string) (*types.Package, error) {
	if m.tested != nil && m.tested.Path() == path {
		return m.tested, nil
	}
	if m.checked[path] == nil {
		found := m.find(path)
		if first, _, _ := strings.Cut(path, "/"); found == nil && strings.Contains(first, ".") {
			return nil, os.ErrNotExist
		} else if found == nil {
			return standard.Import(path)
		}
		plain := module{m.folders, m.checked, nil}
		m.checked[path] = plain.check(path, parse(found.Dir, found.GoFiles), nil)
	}
	return m.checked[path], nil
}

func (m *module) check(path string, trees []*ast.File, info *types.Info) *types.Package {
	config := types.Config{Importer: m, Error: func(error) {}, IgnoreFuncBodies: info == nil}
	checked, _ := config.Check(path, positions, trees, info)
	return checked
}

func (m *module) record(path string, trees []*ast.File) *types.Package {
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	checked := m.check(path, trees, info)
	for _, tree := range trees {
		file, _ := place(tree.Package)
		if !ast.IsGenerated(tree) {
			files = append(files, file)
			m.recordImports(file, tree)
		}
		recordReferences(file, tree, info)
	}
	return checked
}

func (m *module) recordImports(file string, tree *ast.File) {
	for _, spec := range tree.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		var targets []string
		if found := m.find(path); found != nil {
			for _, name := range found.GoFiles {
				targets = append(targets, relative(filepath.Join(found.Dir, name)))
			}
		}
		if _, line := place(spec.Pos()); targets != nil {
			imports = append(imports, entry{"path": file, "line": line, "targets": targets})
		}
	}
}

func recordReferences(file string, tree *ast.File, info *types.Info) {
	called := map[*ast.Ident]bool{}
	ast.Inspect(tree, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			called[callee(node.Fun)] = true
		case *ast.Ident:
			if object := info.Uses[node]; object != nil && !isLocal(object) {
				_, line := place(node.Pos())
				if target, at := place(object.Pos()); target != "" {
					references = append(references, entry{
						"path": file, "line": line, "target_path": target, "target_line": at,
						"name": object.Name(), "call": called[node],
					})
				}
			}
		}
		return true
	})
}

func isLocal(object types.Object) bool {
	switch object.(type) {
	case *types.PkgName, *types.Label:
		return true
	case *types.Var:
		return object.Parent() != nil && object.Parent() != object.Pkg().Scope()
	}
	return false
}

func callee(expression ast.Expr) *ast.Ident {
	switch node := ast.Unparen(expression).(type) {
	case *ast.Ident:
		return node
	case *ast.SelectorExpr:
		return node.Sel
	case *ast.IndexExpr:
		return callee(node.X)
	case *ast.IndexListExpr:
		return callee(node.X)
	}
	return nil
}

func parse(folder string, names []string) (trees []*ast.File) {
	for _, name := range names {
		path := filepath.Join(folder, name)
		if parsed[path] == nil {
			mode := parser.ParseComments | parser.SkipObjectResolution
			parsed[path] = must(parser.ParseFile(positions, path, nil, mode))
		}
		trees = append(trees, parsed[path])
	}
	return trees
}

func place(position token.Pos) (string, int) {
	found := positions.PositionFor(position, false)
	return relative(found.Filename), found.Line
}

// It is empty outside the checkout.
func relative(path string) string {
	if rest, isInside := strings.CutPrefix(path, root+string(filepath.Separator)); isInside {
		return filepath.ToSlash(rest)
	}
	return ""
}

func run(folder, program string, arguments ...string) []byte {
	command := exec.Command(program, arguments...)
	command.Dir, command.Stderr = folder, os.Stderr
	command.Env = append(os.Environ(), "GOPROXY=off", "GOTOOLCHAIN=local")
	return must(command.Output())
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	root = must(filepath.EvalSymlinks(must(filepath.Abs(os.Args[1]))))
	modules, names, seen := map[string]module{}, map[string]string{}, map[string]bool{}
	for _, file := range strings.Fields(string(run(root, "git", "ls-files", "*.go"))) {
		folder := filepath.Join(root, filepath.Dir(file))
		if seen[folder] || strings.Contains("/"+file, "/testdata/") {
			continue
		}
		seen[folder] = true
		home := homeOf(folder)
		if names[home] == "" {
			names[home], modules[home] = readModule(home)
		}
		m, path := modules[home], names[home]+folder[len(home):]
		if one := m.find(path); one != nil {
			trees := parse(one.Dir, slices.Concat(one.GoFiles, one.TestGoFiles))
			outside := module{m.folders, m.checked, m.record(path, trees)}
			outside.record(path+"_test", parse(one.Dir, one.XTestGoFiles))
		}
	}
	oracle := entry{"files": files, "imports": imports, "references": references}
	oracle["tool"] = "go/types " + strings.TrimPrefix(runtime.Version(), "go")
	must(0, json.NewEncoder(os.Stdout).Encode(oracle))
}
