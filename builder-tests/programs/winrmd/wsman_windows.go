package main

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
)

const (
	shellURI    = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell"
	maxEnvelope = 500 << 10 // This is the default since Windows Server 2012.
)

// envelope takes the action, the request's ID and the body.
const envelope = `<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" ` +
	`xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing" ` +
	`xmlns:x="http://schemas.xmlsoap.org/ws/2004/09/transfer" ` +
	`xmlns:w="http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd" xmlns:rsp="` + shellURI + `">` +
	`<s:Header><a:Action>%sResponse</a:Action><a:RelatesTo>%s</a:RelatesTo></s:Header>` +
	`<s:Body>%s</s:Body></s:Envelope>`

// shellCreated takes the new shell's ID.
const shellCreated = `<x:ResourceCreated><a:ReferenceParameters><w:SelectorSet>` +
	`<w:Selector Name="ShellId">%[1]s</w:Selector></w:SelectorSet></a:ReferenceParameters></x:ResourceCreated>` +
	`<rsp:Shell><rsp:ShellId>%[1]s</rsp:ShellId></rsp:Shell>`

// commands holds each *command by its ID.
var commands sync.Map

type request struct {
	Action    string   `xml:"Header>Action"`
	MessageID string   `xml:"Header>MessageID"`
	Command   string   `xml:"Body>CommandLine>Command"`
	Arguments []string `xml:"Body>CommandLine>Arguments"`
	Send      stream   `xml:"Body>Send>Stream"`
	Receive   stream   `xml:"Body>Receive>DesiredStream"`
	Signal    stream   `xml:"Body>Signal"`
}

type stream struct {
	ID   string `xml:"CommandId,attr"`
	End  string `xml:"End,attr"`
	Data string `xml:",chardata"`
}

func serve(w http.ResponseWriter, r *http.Request) {
	requests.Add(1)
	if givenUser, givenPassword, _ := r.BasicAuth(); givenUser != user || givenPassword != password {
		http.Error(w, "unauthorized", http.StatusUnauthorized)
		return
	}
	var in request
	if err := xml.NewDecoder(http.MaxBytesReader(w, r.Body, maxEnvelope)).Decode(&in); err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	w.Header().Set("Content-Type", "application/soap+xml;charset=UTF-8")
	fmt.Fprintf(w, envelope, in.Action, in.MessageID, answer(in))
}

func answer(in request) string {
	id := rand.Text()
	found, _ := commands.Load(in.Send.ID + in.Receive.ID + in.Signal.ID)
	c, _ := found.(*command)
	switch action := path.Base(in.Action); {
	case action == "Create":
		return fmt.Sprintf(shellCreated, id)
	case action == "Command":
		commands.Store(id, start(strings.Join(append([]string{in.Command}, in.Arguments...), " ")))
		return "<rsp:CommandResponse><rsp:CommandId>" + id + "</rsp:CommandId></rsp:CommandResponse>"
	case c == nil:
	case action == "Send":
		data, _ := base64.StdEncoding.DecodeString(strings.TrimSpace(in.Send.Data))
		_, _ = c.stdin.Write(data)
		if strings.EqualFold(in.Send.End, "true") {
			_ = c.stdin.Close()
		}
		return "<rsp:SendResponse/>"
	case action == "Receive":
		return "<rsp:ReceiveResponse>" + c.receive(in.Receive.ID) + "</rsp:ReceiveResponse>"
	case action == "Signal":
		_ = c.stdin.Close()
		return "<rsp:SignalResponse/>"
	}
	return ""
}
