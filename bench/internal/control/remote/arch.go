package remote

import (
	"debug/elf"
	"fmt"
	"io"
)

// architectures holds each GOARCH with its names in uname and in an ELF header. All are 64-bit.
var architectures = []struct {
	goarch, uname string
	machine       elf.Machine
	order         elf.Data
}{
	{"amd64", "x86_64", elf.EM_X86_64, elf.ELFDATA2LSB},
	{"arm64", "aarch64", elf.EM_AARCH64, elf.ELFDATA2LSB},
	{"loong64", "loongarch64", elf.EM_LOONGARCH, elf.ELFDATA2LSB},
	{"ppc64le", "ppc64le", elf.EM_PPC64, elf.ELFDATA2LSB},
	{"riscv64", "riscv64", elf.EM_RISCV, elf.ELFDATA2LSB},
	{"s390x", "s390x", elf.EM_S390, elf.ELFDATA2MSB},
}

func archOfUname(machine string) string {
	for _, a := range architectures {
		if a.uname == machine {
			return a.goarch
		}
	}
	return ""
}

// checkExecutable tells whether file is a program for Linux on goarch.
func checkExecutable(file io.ReaderAt, goarch string) error {
	const fix = "`make agents` builds one"
	f, err := elf.NewFile(file)
	if err != nil || (f.OSABI != elf.ELFOSABI_NONE && f.OSABI != elf.ELFOSABI_LINUX) || (f.Type != elf.ET_EXEC && f.Type != elf.ET_DYN) {
		return fmt.Errorf("it is not a Linux program, and the host needs one for linux/%s; %s", goarch, fix)
	}
	builtFor := f.Machine.String()
	for _, a := range architectures {
		if f.Class == elf.ELFCLASS64 && a.machine == f.Machine && a.order == f.Data {
			builtFor = a.goarch
		}
	}
	if builtFor != goarch {
		return fmt.Errorf("it is built for %s, and the host needs one for linux/%s; %s", builtFor, goarch, fix)
	}
	return nil
}
