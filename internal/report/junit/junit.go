// Package junit writes the XML that CI systems show as test results.
package junit

import "encoding/xml"

const name = "kubeletsvc"

// Suite is a whole report. Its name and its counts are filled in for it.
type Suite struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Cases    []Case `xml:"testcase"`
	Output   string `xml:"system-out"`
}

// Case passes unless it has a Failure, or an Error that kept it from running.
type Case struct {
	Class   string   `xml:"classname,attr"`
	Name    string   `xml:"name,attr"`
	File    string   `xml:"file,attr,omitempty"`
	Line    int      `xml:"line,attr,omitempty"`
	Failure *Problem `xml:"failure"`
	Error   *Problem `xml:"error"`
	Output  string   `xml:"system-out,omitempty"`
}

// Problem says why a case did not pass.
type Problem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// Add appends a case, and counts it.
func (s *Suite) Add(c Case) {
	c.Class = name
	s.Cases = append(s.Cases, c)
	s.Tests++
	if c.Failure != nil {
		s.Failures++
	}
	if c.Error != nil {
		s.Errors++
	}
}

// XML returns the file that holds this suite.
func (s Suite) XML() []byte {
	s.Name = name
	document := struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   Suite    `xml:"testsuite"`
	}{Suite: s}
	encoded, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		panic(err) // Plain data always encodes.
	}
	return []byte(xml.Header + string(encoded) + "\n")
}
