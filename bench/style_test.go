package bench_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheEngineDoesNotDependOnHCL(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "./load").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "bench/result") || strings.Contains(string(out), "hashicorp") || strings.Contains(string(out), "cty") {
		t.Errorf("%v; package load depends on:\n%s", err, out)
	}
}

// A statement in the header of an if or a switch must give what the conditions ask about.
func TestNoHeaderHidesASideEffect(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		} else if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if init, conditions := headerOf(node); init != nil && !feeds(init, conditions) {
				t.Errorf("%s: give this statement a line of its own", files.Position(init.Pos()))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func headerOf(node ast.Node) (init ast.Stmt, conditions []ast.Expr) {
	switch s := node.(type) {
	case *ast.IfStmt:
		return s.Init, []ast.Expr{s.Cond}
	case *ast.SwitchStmt:
		if s.Tag != nil {
			return s.Init, []ast.Expr{s.Tag}
		}
		for _, clause := range s.Body.List {
			conditions = append(conditions, clause.(*ast.CaseClause).List...)
		}
		return s.Init, conditions
	}
	return nil, nil
}

// feeds reports whether a header only declares variables, or assigns what the conditions read.
func feeds(init ast.Stmt, conditions []ast.Expr) bool {
	assignment, isAssignment := init.(*ast.AssignStmt)
	if !isAssignment {
		return false
	}
	read := map[string]bool{}
	for _, condition := range conditions {
		for node := range ast.Preorder(condition) {
			if expr, isExpr := node.(ast.Expr); isExpr {
				read[types.ExprString(expr)] = true
			}
		}
	}
	isRead := func(target ast.Expr) bool { return read[types.ExprString(target)] }
	if assignment.Tok == token.DEFINE || len(assignment.Rhs) == 1 {
		return slices.ContainsFunc(assignment.Lhs, isRead)
	}
	return !slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool { return !isRead(target) })
}
