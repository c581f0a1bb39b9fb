package fleet

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// About is the command's help, without its options.
const About = `Sums up the JSON results of many hosts or images. A folder is read with the folders in it.

Exit status, the worst first: 2 something could not be checked, 1 something failed,
3 something is unknown, 0 all passed.`

// Formats lists the forms in which a summary can be written.
var Formats = []string{"text", "json", "junit", "markdown"}

type options struct {
	format      string
	reportFiles []string
	showsAll    bool
	paths       []string
}

// Run is the command kubeletsvc report. It takes the arguments after that name, and returns the exit status.
func Run(args []string, stdout, stderr io.Writer) int {
	given, err := parseOptions(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(stdout, About+"\n\nkubeletsvc help report lists the options.")
		return report.ExitOK
	}
	if err != nil {
		fmt.Fprintf(stderr, "kubeletsvc: %v; see kubeletsvc report --help\n", err)
		return report.ExitCouldNotRun
	}
	summary := Summarise(Read(given.paths))
	_, err = stdout.Write(summary.Render(given.format, given.showsAll))
	for _, path := range given.reportFiles {
		err = errors.Join(err, os.WriteFile(path, summary.Render(formatOf(path), given.showsAll), 0o644))
	}
	if err != nil {
		fmt.Fprintln(stderr, "kubeletsvc: cannot write the summary:", err)
		return report.ExitCouldNotRun
	}
	return summary.ExitStatus
}

// Flags describes the command's options, for its help and its completion.
func Flags() *flag.FlagSet { return new(options).flags() }

func (o *options) flags() *flag.FlagSet {
	set := flag.NewFlagSet("report", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.StringVar(&o.format, "format", "text", "how to print the summary: "+strings.Join(Formats, ", "))
	set.BoolVar(&o.showsAll, "all", false, "do not cut long lists short in text and Markdown")
	const formatsByName = "JUnit for .xml, Markdown for .md, text for .txt, otherwise JSON"
	set.Func("report-file", "also write it to each such `file`: "+formatsByName, func(path string) error {
		o.reportFiles = append(o.reportFiles, path)
		return nil
	})
	return set
}

func parseOptions(args []string) (options, error) {
	var given options
	set := given.flags()
	// The flag package stops at the first path, but options may follow one.
	for {
		if err := set.Parse(args); err != nil {
			return given, err
		}
		if set.NArg() == 0 {
			break
		}
		given.paths = append(given.paths, set.Arg(0))
		args = set.Args()[1:]
	}
	switch {
	case !slices.Contains(Formats, given.format):
		return given, fmt.Errorf("format: %q is not one of %s", given.format, strings.Join(Formats, ", "))
	case len(given.paths) == 0:
		return given, errors.New("there is nothing to sum up; name the files or folders that hold the results")
	}
	for _, path := range given.reportFiles {
		if err := checkReportFile(path); err != nil {
			return given, fmt.Errorf("report-file: %w", err)
		}
	}
	return given, nil
}

// checkReportFile protects a result, which --report-file followed by *.json would otherwise overwrite.
func checkReportFile(path string) error {
	if !slices.Contains(Formats, formatOf(path)) {
		return fmt.Errorf("a summary has no %s form; end the name in .json, .xml, .md or .txt", formatOf(path))
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if _, err := readFile(path, info.Size()); err == nil {
		return fmt.Errorf("%s holds a result, which the summary would replace; choose another name", path)
	}
	return nil
}

func formatOf(path string) string {
	if strings.EqualFold(filepath.Ext(path), ".md") {
		return "markdown"
	}
	return report.FormatOf(path)
}

// Render writes the summary as text, json, junit or markdown. JSON is never cut short.
func (s Summary) Render(format string, showsAll bool) []byte {
	switch format {
	case "json":
		return report.ASCIIJSON(s)
	case "junit":
		return s.junit(newPage(s, showsAll).text())
	case "markdown":
		return []byte(newPage(s, showsAll).markdown())
	}
	return []byte(newPage(s, showsAll).text())
}
