package host

import (
	"runtime"
	"testing"
)

func TestDescribe(t *testing.T) {
	machine, err := Describe()
	must(t, err)
	cpus, err := AllowedCPUs()
	must(t, err)
	if len(cpus) == 0 || machine.Cores < len(cpus) || machine.OS != runtime.GOOS || machine.Arch != runtime.GOARCH {
		t.Errorf("%+v, allowing cores %v", machine, cpus)
	}
	if runtime.GOOS == "linux" && (machine.Memory == 0 || machine.Kernel == "") {
		t.Errorf("%+v lacks memory or kernel", machine)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
