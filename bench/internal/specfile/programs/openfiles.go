package programs

import "github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"

var asOpenFiles = eval.OrNull(eval.Checked(eval.AsInt, func(n int) bool { return n >= 1 }, "must be at least 1, or null, not %d"))

// OpenFiles returns how many open files a process block says that it needs, or 0 if it does not say.
func (p Program) OpenFiles(s Scope) (int, error) {
	return render(processBlock, p, s, process.openFiles)
}

// StackOpenFiles is OpenFiles for a container block.
func (p Program) StackOpenFiles(s Scope) (int, error) {
	return render(containerBlock, p, s, func(parsed stack, e *evaluation) int { return parsed.launch.openFiles(e) })
}

func (p process) openFiles(e *evaluation) int {
	return evaluate(e, "open_files", p.Expr("open_files"), asOpenFiles)
}
