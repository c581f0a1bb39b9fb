package tables

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func isSorted[Row row](table *Table[Row]) bool {
	return slices.IsSortedFunc(table.Rows, func(a, b Row) int {
		return cmp.Or(strings.Compare(a.span().Name, b.span().Name), a.span().First-b.span().First)
	})
}

func TestTablesAreSorted(t *testing.T) {
	assert.True(t, isSorted(Flags()))
	assert.True(t, isSorted(Fields()))
	assert.True(t, isSorted(FeatureGates()))
	assert.True(t, isSorted(Ciphers()))
}

func TestRowsReferToRowsOfTheSameRelease(t *testing.T) {
	for minor := Oldest; minor <= Newest; minor++ {
		for _, flag := range Flags().In(minor) {
			_, found := Fields().Find(flag.Field, minor)
			assert.Equal(t, flag.Field != "", found, "1.%d --%s", minor, flag.Name)
		}
		for _, gate := range FeatureGates().In(minor) {
			for name := range strings.FieldsSeq(gate.Needs) {
				needed, found := FeatureGates().Find(name, minor)
				assert.True(t, found, "1.%d %s needs %s", minor, gate.Name, name)
				assert.True(t, needed.Default || !gate.Default, "1.%d %s is on without %s", minor, gate.Name, name)
			}
		}
	}
}

func TestHistory(t *testing.T) {
	for name, want := range map[string]struct{ added, removed int }{
		"max-pods":                  {0, 0},
		"fail-cgroupv1":             {31, 0},
		"network-plugin":            {0, 24},
		"iptables-drop-bit":         {0, 31},
		"pod-infra-container-image": {0, 35},
		"boot-id-file":              {0, 37},
		"no-such-flag":              {0, 0},
	} {
		assert.Equal(t, want.added, Flags().AddedIn(name), name)
		assert.Equal(t, want.removed, Flags().RemovedIn(name), name)
	}
}

func TestFlagsSetTheirFields(t *testing.T) {
	flag, _ := Flags().Find("volume-stats-agg-period", Newest)
	assert.Equal(t, "volumeStatsAggPeriod", flag.Field)
}

func TestFind(t *testing.T) {
	for minor, want := range map[int]string{20: "", 30: "", 31: "false", 35: "true", 99: "true"} {
		field, found := Fields().Find("failCgroupV1", minor)
		assert.Equal(t, want != "", found, minor)
		assert.Equal(t, want, field.Default, minor)
	}
}
