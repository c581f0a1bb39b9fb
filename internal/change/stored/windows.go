package stored

import "time"

// ServiceV1 is a service's configuration, or with no Config its absence.
type ServiceV1 struct {
	Service string           `json:"service"`
	Config  *ServiceConfigV1 `json:"config,omitempty"`
}

// ServiceConfigV1 is what the service control manager holds about a service.
type ServiceConfigV1 struct {
	BinPath      string   `json:"bin_path"`
	DisplayName  string   `json:"display_name"`
	Start        uint32   `json:"start"`
	Dependencies []string `json:"dependencies,omitempty"`
}

// RecoveryV1 is a service's recovery actions.
type RecoveryV1 struct {
	Service string `json:"service"`
	Policy  struct {
		Actions      []ActionV1 `json:"actions,omitempty"`
		ResetSeconds uint32     `json:"reset_seconds,omitempty"`
	} `json:"policy"`
}

// ActionV1 is one step of recovery.
type ActionV1 struct {
	Type  int           `json:"type"`
	Delay time.Duration `json:"delay"`
}

// KeyV1 is a registry key, or with null Values its absence.
type KeyV1 struct {
	Path   string             `json:"path"`
	Values map[string]ValueV1 `json:"values"`
}

// ValueV1 is a registry value. Type says which other field holds it.
type ValueV1 struct {
	Type   uint32   `json:"type"`
	Text   string   `json:"text,omitempty"`
	List   []string `json:"list,omitempty"`
	Number uint64   `json:"number,omitempty"`
	Bytes  []byte   `json:"bytes,omitempty"`
}

// FirewallRuleV1 is the presence of a firewall rule.
type FirewallRuleV1 struct {
	Rule    string `json:"rule"`
	Present bool   `json:"present"`
}

// PathEntryV1 is the presence of a folder on the machine's PATH.
type PathEntryV1 struct {
	Dir     string `json:"dir"`
	Present bool   `json:"present"`
}

// RightsV1 is the access control list that a file or folder had.
type RightsV1 struct {
	Path     string `json:"path"`
	Restrict bool   `json:"restrict,omitempty"`
	ACL      *ACLV1 `json:"acl,omitempty"`
	Fresh    bool   `json:"fresh,omitempty"`
}

// ACLV1 is an access control list.
type ACLV1 struct {
	Protected bool    `json:"protected"`
	Entries   []ACEV1 `json:"entries"`
	Owner     string  `json:"owner,omitempty"`
	Seize     bool    `json:"seize,omitempty"`
}

// ACEV1 grants or denies rights to one principal.
type ACEV1 struct {
	Deny          bool   `json:"deny,omitempty"`
	Flags         uint8  `json:"flags"`
	Mask          uint32 `json:"mask"`
	SID           string `json:"sid"`
	Administrator bool   `json:"administrator,omitempty"`
}
