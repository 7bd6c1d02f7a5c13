package reftable

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"maps"
	"slices"
)

// Bytes returns the table as a file. That has one block of refs and one of logs,
// which need no index, and which git lays out anew when it next merges tables.
func (t *Table) Bytes() ([]byte, error) {
	header := []byte(magic + "\x01\x00\x00\x00") // the version, and no padding
	header = order.AppendUint64(order.AppendUint64(header, t.First), t.Last)
	if t.SHA256 {
		header[len(magic)] = 2
		header = append(header, "s256"...)
	}
	refs, logs := map[string]record{}, map[string]record{}
	for _, ref := range t.Refs {
		refs[ref.Name] = t.refRecord(ref)
	}
	for _, log := range t.Logs {
		logs[string(order.AppendUint64([]byte(log.Name+"\x00"), ^log.Update))] = t.logRecord(log)
	}
	file, refErr := appendBlock(slices.Clone(header), refBlock, refs, 0)
	logsAt := 0
	if len(refs) > 0 && len(logs) > 0 {
		logsAt = len(file)
	}
	file, logErr := appendBlock(file, logBlock, logs, logsAt)
	footer := slices.Concat(header, make([]byte, 3*8)) // no indexes
	footer = order.AppendUint64(order.AppendUint64(footer, uint64(logsAt)), 0)
	return order.AppendUint32(append(file, footer...), crc32.ChecksumIEEE(footer)), errors.Join(refErr, logErr)
}

type record struct {
	kind  uint64
	value []byte
}

func (t *Table) refRecord(ref Ref) record {
	update := appendVarint(nil, t.Last-t.First)
	switch {
	case ref.Target != "":
		return record{symbolic, appendText(update, ref.Target)}
	case ref.Object != "":
		return record{plain, t.appendObject(update, ref.Object)}
	}
	return record{deletion, update}
}

func (t *Table) logRecord(log Log) record {
	if log.New == "" {
		return record{kind: deletion}
	}
	value := t.appendObject(t.appendObject(nil, log.Old), log.New)
	value = appendVarint(appendText(appendText(value, log.Author), log.Email), log.Time)
	return record{plain, appendText(order.AppendUint16(value, uint16(log.Zone)), log.Message)}
}

// appendBlock adds a block whose sizes count from start, unless it has no records.
func appendBlock(file []byte, kind byte, records map[string]record, start int) ([]byte, error) {
	if len(records) == 0 {
		return file, nil
	}
	var block []byte
	for _, key := range slices.Sorted(maps.Keys(records)) {
		block = appendVarint(append(block, 0), uint64(len(key))<<3|records[key].kind)
		block = append(append(block, key...), records[key].value...)
	}
	first := len(file) + 4 - start
	block = append(appendUint24(block, first), 0, 1) // a search starts at the first record
	if first+len(block) >= 1<<24 {
		return nil, errors.New("too many refs for one table")
	}
	out := bytes.NewBuffer(appendUint24(append(file, kind), first+len(block)))
	if kind == refBlock {
		return append(out.Bytes(), block...), nil
	}
	deflater := zlib.NewWriter(out)
	_, err := deflater.Write(block)
	err = errors.Join(err, deflater.Close())
	return out.Bytes(), err
}

func appendUint24(data []byte, n int) []byte { return append(data, byte(n>>16), byte(n>>8), byte(n)) }

func appendVarint(data []byte, n uint64) []byte {
	at := len(data)
	data = append(data, byte(n&0x7f))
	for n >>= 7; n > 0; n >>= 7 {
		n--
		data = slices.Insert(data, at, byte(0x80|n&0x7f))
	}
	return data
}

func appendText(data []byte, text string) []byte {
	return append(appendVarint(data, uint64(len(text))), text...)
}

func (t *Table) appendObject(data []byte, name string) []byte {
	object := make([]byte, t.hashSize())
	decoded, _ := hex.DecodeString(name) // a name that is none becomes zeros, as for no object
	copy(object, decoded)
	return append(data, object...)
}
