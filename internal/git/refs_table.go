package git

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/git/reftable"
)

// TableFolder is the folder, within a git folder, that holds its reftables.
const TableFolder = "reftable"

// TableList is the file that names the tables in use.
const TableList = TableFolder + "/tables.list"

// TableRefs is a git folder's stack of reftables, as it was when last read or written.
type TableRefs struct {
	gitDir string
	tables []string // those that could be read, oldest first
	last   uint64   // the number of the latest update
	refs   map[string]Ref
	logs   map[string]map[uint64]reftable.Log
}

// OpenTableRefs reads the tables of a git folder, which need have none.
func OpenTableRefs(gitDir string) *TableRefs {
	list := filepath.Join(gitDir, TableList)
	for {
		t := &TableRefs{gitDir: gitDir, refs: map[string]Ref{}, logs: map[string]map[uint64]reftable.Log{}}
		listed := ReadFile(list)
		names := strings.Fields(listed)
		for _, name := range names {
			if table, err := reftable.Parse([]byte(ReadFile(filepath.Join(gitDir, TableFolder, filepath.Base(name))))); err == nil {
				t.add(name, table)
			}
		}
		// A table is missing if git has just merged it into another.
		if len(t.tables) == len(names) || ReadFile(list) == listed {
			return t
		}
	}
}

func (t *TableRefs) add(name string, table *reftable.Table) {
	t.tables, t.last = append(t.tables, name), max(t.last, table.Last)
	list := filepath.Join(t.gitDir, TableList)
	for _, ref := range table.Refs {
		switch {
		case !filepath.IsLocal(ref.Name) || strings.Contains(ref.Name, "/."):
		case ref.Target != "":
			t.refs[ref.Name] = Ref{"ref: " + ref.Target, list}
		case ref.Object != "":
			t.refs[ref.Name] = Ref{ref.Object, list}
		default:
			delete(t.refs, ref.Name)
		}
	}
	for _, log := range table.Logs {
		if t.logs[log.Name] == nil {
			t.logs[log.Name] = map[uint64]reftable.Log{}
		}
		t.logs[log.Name][log.Update] = log
		if log.New == "" {
			delete(t.logs[log.Name], log.Update)
		}
	}
}

// All implements [Refs]. It includes those like ORIG_HEAD.
func (t *TableRefs) All() map[string]Ref { return t.refs }

// Log implements [Refs].
func (t *TableRefs) Log(name string) string {
	var text strings.Builder
	for _, update := range slices.Sorted(maps.Keys(t.logs[name])) {
		// An entry of zeros only says that the ref has a log.
		if e := t.logs[name][update]; strings.Trim(e.Old+e.New, "0") != "" {
			fmt.Fprintf(&text, "%s %s %s <%s> %d %+05d\t%s\n", e.Old, e.New, e.Author, e.Email, e.Time, e.Zone, strings.TrimSuffix(e.Message, "\n"))
		}
	}
	return text.String()
}

// Set implements [Refs].
func (t *TableRefs) Set(values map[string]string) error {
	table := &reftable.Table{First: t.last + 1, Last: t.last + 1}
	for name, value := range values {
		ref := reftable.Ref{Name: name, Object: value}
		if target, ok := Symbolic(value); ok {
			ref = reftable.Ref{Name: name, Target: target}
		} else if value == "" {
			t.dropLog(table, name)
		}
		table.Refs = append(table.Refs, ref)
	}
	return t.push(table)
}

// SetLogs implements [Refs].
func (t *TableRefs) SetLogs(logs map[string]string) error {
	table := &reftable.Table{First: t.last + 1, Last: t.last + 1}
	for name, log := range logs {
		t.dropLog(table, name)
		for line := range strings.Lines(log) {
			entry := parseLogLine(line)
			entry.Name, entry.Update = name, table.Last
			table.Logs, table.Last = append(table.Logs, entry), table.Last+1
		}
	}
	return t.push(table)
}

func (t *TableRefs) dropLog(table *reftable.Table, name string) {
	for update := range t.logs[name] {
		table.Logs = append(table.Logs, reftable.Log{Name: name, Update: update})
	}
}

// parseLogLine reads "OLD NEW AUTHOR <EMAIL> TIME ZONE", a tab, and a message.
func parseLogLine(line string) (entry reftable.Log) {
	cut := func(separator string) (field string) {
		field, line, _ = strings.Cut(line, separator)
		return field
	}
	entry.Old, entry.New, entry.Author, entry.Email = cut(" "), cut(" "), cut(" <"), cut("> ")
	entry.Time, _ = strconv.ParseUint(cut(" "), 10, 64)
	zone, _ := strconv.ParseInt(cut("\t"), 10, 16)
	entry.Zone, entry.Message = int16(zone), line
	return entry
}

// push puts a table on top of the stack. Damaged tables, for which git would
// refuse the whole stack, drop out of it.
func (t *TableRefs) push(table *reftable.Table) error {
	if len(table.Refs)+len(table.Logs) == 0 {
		return nil
	}
	table.SHA256 = readConfig(filepath.Join(CommonDir(t.gitDir), "config"), "").sha256
	data, err := table.Bytes()
	if err != nil {
		return err
	}
	name := fmt.Sprintf("0x%012x-0x%012x-%08x.ref", table.First, table.Last, rand.Uint32())
	if err := write(t.gitDir, TableFolder+"/"+name, string(data)); err != nil {
		return err
	}
	if err := write(t.gitDir, TableList, strings.Join(append(t.tables, name), "\n")+"\n"); err != nil {
		return err
	}
	t.add(name, table)
	return nil
}
