package lab

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

// SecurePackerSource puts TLS, with a self-signed certificate, in front of the WinRM
// server. With ntlm it admits only clients that go through that handshake. It does not check their proof.
func (g *Windows) SecurePackerSource(t testing.TB, ntlm bool) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", g.Port)})
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _, isBasic := r.BasicAuth(); ntlm && isBasic {
			t.Error("the password was sent in place of NTLM")
		}
		if !ntlm || completesNTLM(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	front := Windows{Port: server.Listener.Addr().(*net.TCPAddr).Port}
	const secure = "\nwinrm_use_ssl = true\nwinrm_insecure = true\nwinrm_use_ntlm = %t"
	return front.PackerSource() + fmt.Sprintf(secure, ntlm)
}

// completesNTLM answers the first two of the three messages itself.
func completesNTLM(w http.ResponseWriter, r *http.Request) bool {
	const signature, unicodeAndNTLM = "NTLMSSP\x00", 0x201
	message, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), "Negotiate "))
	offer := "Negotiate"
	switch {
	case strings.HasPrefix(string(message), signature+"\x03"):
		r.SetBasicAuth(WindowsUser, WindowsPassword)
		return true
	case strings.HasPrefix(string(message), signature+"\x01"):
		challenge := append([]byte(signature+"\x02"), make([]byte, 39)...)
		binary.LittleEndian.PutUint32(challenge[20:], unicodeAndNTLM)
		offer += " " + base64.StdEncoding.EncodeToString(challenge)
	}
	w.Header().Set("WWW-Authenticate", offer)
	w.WriteHeader(http.StatusUnauthorized)
	return false
}
